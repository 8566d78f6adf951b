#include "harness.hpp"

namespace flagsweep::test {
namespace {

const Module& control_flow_kernels(const std::vector<std::string>& options = {}) {
    return compiled(R"(
KERNEL collatz(int* out) {
    int steps = 0;
    for (int x = threadIdx.x + 1; x != 1; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
    out[threadIdx.x] = steps + (__activemask() == ~0u ? 0 : 1000);
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KERNEL recursion(int* out) { out[threadIdx.x] = fibonacci(threadIdx.x % 12); }

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*table[2])(int) = {twice, square};
KERNEL pointers(int* out) { out[threadIdx.x] = table[threadIdx.x % 2](threadIdx.x); }

struct Shape { __device__ virtual int sides() const = 0; };
struct Triangle : Shape { __device__ int sides() const override { return 3; } };
struct Square : Shape { __device__ int sides() const override { return 4; } };
__device__ __noinline__ int sides_of(const Shape* shape) { return shape->sides(); }
KERNEL virtuals(int* out) {
    Triangle triangle;
    Square square;
    out[threadIdx.x] = sides_of(threadIdx.x % 3 ? (Shape*)&triangle : &square);
}

struct Record { char tag; double weight; int counts[5]; };
__device__ __noinline__ Record bump(Record record, int at, int* caller_local) {
    record.counts[at] += record.tag + (int)record.weight;
    *caller_local = 100;
    return record;
}
KERNEL structures(int* out) {
    int t = threadIdx.x, cells[4] = {};
    Record record = bump({(char)-t, 3.0 * t, {0, 1, 2, 3, 4}}, t % 5, &cells[t % 4]);
    out[t] = record.counts[t % 5] + cells[1];
}

KERNEL jump_table(int* out) {
    asm("{ .reg .u32 r; list: .branchtargets a, b, c; brx.idx %1, list;"
        "a: mov.u32 r, 5; bra end; b: mov.u32 r, 7; bra end; c: mov.u32 r, 9; end: mov.u32 %0, r; }"
        : "=r"(out[threadIdx.x]) : "r"(threadIdx.x % 3));
}

KERNEL spin_lock(int* out) {
    while (atomicCAS(&out[0], 0, 1) != 0) {}
    ((volatile int*)out)[1] += 1;
    __threadfence();
    atomicExch(&out[0], 0);
}

KERNEL relay(int* out) {
    __shared__ volatile int turn;
    if (threadIdx.x == 0) turn = blockDim.x - 1;
    __syncthreads();
    while (turn != threadIdx.x) {}
    out[threadIdx.x] = atomicAdd(&out[blockDim.x - 1], 1);
    if (threadIdx.x == blockDim.x - 1) out[threadIdx.x] = 1;
    turn = threadIdx.x - 1;
}

KERNEL look_back(int* out) {
    volatile int* sums = out;
    int before = 0;
    if (blockIdx.x > 0) while ((before = sums[blockIdx.x - 1]) == 0) {}
    sums[blockIdx.x] = before + 1;
}

KERNEL look_back_past_the_cache(int* out) {
    int before = 0;
    while (blockIdx.x > 0 && before == 0)
        asm volatile("ld.global.cg.s32 %0, [%1];" : "=r"(before) : "l"(out + blockIdx.x - 1) : "memory");
    __threadfence();
    out[blockIdx.x] = before + 1;
}

__device__ unsigned arrived;
KERNEL grid_barrier(int* out) {
    __shared__ int seen;
    if (threadIdx.x == 0) atomicAdd(&arrived, 1);
    do {
        __syncthreads();
        if (threadIdx.x == 0) seen = atomicAdd(&arrived, 0);
        __syncthreads();
    } while (seen < gridDim.x);
    out[blockIdx.x * blockDim.x + threadIdx.x] = seen;
}
)",
                    options);
}

TEST(ControlFlow, LanesLeaveALoopOneByOneAndMeetAgain) {
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "collatz", 1, 64), tabulate(64, [](int thread) {
                  int steps = 0;
                  for (int x = thread + 1; x != 1; ++steps) x = x % 2 != 0 ? 3 * x + 1 : x / 2;
                  return steps;
              }));
}

TEST(ControlFlow, Recursion) {
    const std::vector<int> numbers{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "recursion", 1, 40),
              tabulate(40, [&](int t) { return numbers[t % 12]; }));
}

TEST(ControlFlow, IndirectCallsAndJumps) {
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "pointers", 1, 33),
              tabulate(33, [](int t) { return t % 2 != 0 ? t * t : 2 * t; }));
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "virtuals", 1, 33),
              tabulate(33, [](int t) { return t % 3 != 0 ? 3 : 4; }));
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "jump_table", 1, 33),
              tabulate(33, [](int t) { return 5 + 2 * (t % 3); }));
}

TEST(ControlFlow, StructuresAndLocalArraysPassThroughCalls) {
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "structures", 1, 50),
              tabulate(50, [](int t) { return t % 5 + 2 * t + (t % 4 == 1 ? 100 : 0); }));
}

TEST(ControlFlow, ADebugBuildGivesTheSameResults) {
    for (const char* entry : {"collatz", "recursion", "pointers", "virtuals", "structures", "relay"})
        EXPECT_EQ(run_with_ints(control_flow_kernels({"-G"}), entry, 1, 64),
                  run_with_ints(control_flow_kernels(), entry, 1, 64))
            << entry;
}

TEST(ControlFlow, ASpinLockAdmitsEveryThread) {
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "spin_lock", 5, 96)[1], 480);
}

TEST(ControlFlow, LanesOfOneWarpCanWaitForEachOther) {
    EXPECT_EQ(run_with_ints(control_flow_kernels(), "relay", 1, 64),
              tabulate(64, [](int t) { return t == 63 ? 64 : 63 - t; }));
}

TEST(ControlFlow, BlocksCanWaitForEachOther) {
    for (const std::uint64_t seed : {0, 1}) {
        EXPECT_EQ(run_with_ints(control_flow_kernels(), "look_back", 5000, 1, seed),
                  tabulate(5000, [](int block) { return block + 1; }));
        EXPECT_EQ(run_with_ints(control_flow_kernels(), "look_back_past_the_cache", 200, 1, seed).back(),
                  200);
        EXPECT_THAT(run_with_ints(control_flow_kernels(), "grid_barrier", 300, 64, seed), testing::Each(300));
    }
}

}  // namespace
}  // namespace flagsweep::test

#include <random>
#include <set>

#include "backend/emulator/execute/order.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "harness.hpp"

namespace flagsweep::test {
namespace {

using testing::Each;
using testing::ElementsAre;

const Module& state_kernels() {
    return compiled(R"(
__device__ int counter = 40;
__device__ int* pointer = &counter;
__device__ int totals[4];
__constant__ int weights[4] = {1, 2, 3, 4};
struct Pair { short scale; int* data; };

KERNEL scribble(int* in, int* out) { *out = ++*pointer + (*in)++; }
KERNEL weigh() { totals[threadIdx.x] += 10 * weights[threadIdx.x]; }
KERNEL advance(const int* from, int* to) { *to = *from + 1; }
KERNEL scale(const __grid_constant__ Pair pair) { pair.data[0] *= pair.scale; }
KERNEL uninitialised(int* out) {
    __shared__ volatile int cells[2];
    volatile int local[2];
    out[0] = cells[threadIdx.x];
    out[1] = local[threadIdx.x];
    asm volatile("{ .reg .b32 r; mov.b32 %0, r; }" : "=r"(out[2]));
}
KERNEL coordinates(int4* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * 105 + thread] = make_int4(block, thread, gridDim.z, blockDim.z);
}
__device__ __noinline__ void add_through(int* to, const int* from) { *to += *from; }
KERNEL generic_spaces(int* out) {
    __shared__ int shared[32];
    int t = threadIdx.x, local = 5;
    shared[t] = 600;
    out[t] = 70;
    int* places[] = {&shared[t], &local, &out[t]};
    add_through(places[t % 3], &weights[t % 4]);
    out[t] += shared[t] + local + 1000 * __isShared(places[t % 3]) + 2000 * __isLocal(places[t % 3]);
}
KERNEL histogram(int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&out[i % 2], 1);
    atomicMin(&out[2], -i);
    atomicOr(&out[3], 1 << i % 7);
}
KERNEL tiny_sums(float* out) {
    __shared__ float sum;
    sum = *out = 0;
    atomicAdd(&sum, 1e-40f);
    atomicAdd(out, 1e-40f);
    out[1] = sum;
}
)",
                    {}, {"totals", "weights"});
}

TEST(Workload, EveryRunStartsFromTheSameState) {
    Bench bench(state_kernels());
    const Parameter out = bench.output<int>("out", 2);
    bench.launch("scribble", {1}, {1}, {bench.input<int>("in", {100}), out});
    bench.run();
    const Digest first = bench.backend->fingerprint(0);
    EXPECT_THAT(bench.read<int>(out), ElementsAre(141, -1));
    bench.run({.poison = 0});
    EXPECT_THAT(bench.read<int>(out), ElementsAre(141, 0));
    EXPECT_NE(bench.backend->fingerprint(0), first);
    bench.run();
    EXPECT_EQ(bench.backend->fingerprint(0), first);
}

TEST(Workload, ABufferFillsTheStartOfASymbolInEachModule) {
    Bench bench(state_kernels());
    bench.program.modules.push_back(state_kernels());
    bench.input<int>("weights", {7, 8});
    const Parameter totals = bench.input<int>("totals", {1, 1, 1}, Role::inout);
    for (DeviceBuffer& buffer : bench.workload.buffers) buffer.symbol = buffer.name;
    bench.launch("weigh", {1}, {1}, {});
    bench.launch("weigh", {1}, {4}, {}).module = 1;
    for (int run = 0; run < 2; ++run) {
        bench.run();
        EXPECT_THAT(bench.read<int>(totals), ElementsAre(71, 81, 31));
    }
}

TEST(Workload, StepsExchangeTwoBuffers) {
    Bench bench(state_kernels());
    const Parameter u = bench.input<int>("u", {10}, Role::inout);
    const Parameter v = bench.output<int>("v", 1, Role::scratch);
    bench.launch("advance", {1}, {1}, {u, v});
    bench.workload.steps = 3;
    bench.workload.swaps = {{0, 1}};
    for (int run = 0; run < 2; ++run) {
        // ld.param and cvta twice, ld, add, st and ret.
        EXPECT_EQ(bench.run().instructions, 3 * 8);
        EXPECT_THAT(bench.read<int>(u), ElementsAre(13));
        EXPECT_THAT(bench.read<int>(v), ElementsAre(12));
    }
}

TEST(Workload, AStructureCarriesAPointer) {
    Bench bench(state_kernels());
    const Parameter data = bench.input<int>("data", {6}, Role::inout);
    Parameter pair = Bench::scalar(std::array<std::int16_t, 8>{-7});
    pair.pointers = {{8, 0}};
    bench.launch("scale", {1}, {1}, {pair});
    bench.run();
    EXPECT_THAT(bench.read<int>(data), ElementsAre(-42));
}

TEST(Workload, HasNoTimesAndNoLibrary) {
    std::vector<Sample> samples;
    EXPECT_THROW(make_emulator()->time({}, {}, samples), VariantFailure);
    EXPECT_THROW(make_emulator()->load_library({}), VariantFailure);
}

TEST(Memory, WhatWasNeverWrittenHoldsPoison) {
    Bench bench(state_kernels());
    const Parameter out = bench.output<int>("out", 3, Role::scratch);
    bench.launch("uninitialised", {1}, {1}, {out});
    bench.run({.guard = 0x5a});
    EXPECT_THAT(bench.read<int>(out), Each(0x5a5a5a5a));
}

TEST(Memory, EachThreadOfA3DLaunchRuns) {
    Bench bench(state_kernels());
    const Parameter out = bench.output<int>("out", 24 * 105 * 4);
    bench.launch("coordinates", {2, 3, 4}, {3, 5, 7}, {out});
    bench.run();
    EXPECT_EQ(bench.read<int>(out), tabulate(24 * 105 * 4, [](int i) {
                  return std::array{i / 4 / 105, i / 4 % 105, 4, 7}[i % 4];
              }));
}

TEST(Memory, OneGenericAccessReachesSeveralSpaces) {
    EXPECT_EQ(run_with_ints(state_kernels(), "generic_spaces", 1, 32),
              tabulate(32, [](int t) { return 676 + t % 4 + 1000 * ((t + 1) % 3); }));
}

TEST(Memory, IntegerAtomicsLoseNothingOnManyCores) {
    limit_threads(4);
    std::vector<int> out = run_with_ints(state_kernels(), "histogram", 1000, 256);
    limit_threads(0);
    out.resize(4);
    EXPECT_THAT(out, ElementsAre(128000, 128000, -255999, 127));
}

TEST(Memory, OnlyAGlobalFloatAtomicFlushesSubnormals) {
    EXPECT_THAT(run_with_ints(state_kernels(), "tiny_sums", 1, 2),
                ElementsAre(0, 2 * std::bit_cast<int>(1e-40F)));
}

Digest outcome_of_cause(const std::string& entry, std::uint32_t threads, std::uint64_t seed, unsigned cores) {
    constexpr std::uint32_t count = 1 << 17;
    std::mt19937 random(1);
    std::vector<float> x(count);
    for (float& value : x) value = std::uniform_real_distribution<float>(-1, 1)(random);
    Bench bench(compiled(read_file(project_path("tests/cases/causes/causes.cu"))));
    bench.launch(entry, {entry == "healthy" ? 1 : count / threads}, {threads},
                 {bench.input("x", x), bench.output<float>("y", count, Role::scratch)});
    limit_threads(cores);
    bench.run({.order_seed = seed});
    limit_threads(0);
    return bench.backend->fingerprint(1);
}

TEST(Order, ShowsInOrderDependentKernelsAndRepeatsForOneSeed) {
    for (const auto& [entry, threads] : {std::pair("atomic_order", 256), std::pair("race", 1024)}) {
        std::set<std::uint64_t> outcomes;
        for (const std::uint64_t seed : {0, 1, 2}) {
            const Digest outcome = outcome_of_cause(entry, threads, seed, 1);
            EXPECT_EQ(outcome_of_cause(entry, threads, seed, 5), outcome) << entry;
            outcomes.insert(outcome.low);
        }
        EXPECT_EQ(outcomes.size(), 3U) << entry;
    }
    EXPECT_EQ(outcome_of_cause("healthy", 256, 0, 1), outcome_of_cause("healthy", 256, 1, 5));
}

TEST(Order, IsAPermutationThatTheNextSeedReverses) {
    for (std::uint64_t count = 1; count < 300; ++count) {
        std::set<std::uint64_t> seen;
        for (std::uint64_t position = 0; position < count; ++position) {
            const std::uint64_t item = emulator::Order(2 * count).at(position, count);
            ASSERT_EQ(emulator::Order(2 * count + 1).at(count - 1 - position, count), item);
            seen.insert(item);
        }
        EXPECT_EQ(seen.size(), count);
        EXPECT_EQ(*seen.rbegin(), count - 1);
    }
}

}  // namespace
}  // namespace flagsweep::test

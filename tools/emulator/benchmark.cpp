// Prints the emulator's speed on a few kinds of kernel. An argument keeps the kernel of that name only.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

#include "backend/emulator/emulator.hpp"
#include "base/parallel.hpp"
#include "model/small_floats.hpp"
#include "model/trace.hpp"
#include "plain_loops.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep {
namespace {

constexpr std::uint32_t elements = 1 << 20;
constexpr int repeats = 5;

constexpr const char* source = R"(
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;
#define KERNEL(name) extern "C" __global__ void name(int n, const float* A, const float* B, float* C)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(tiled_gemm) {
    __shared__ float a[16][16], b[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        a[y][x] = A[row * n + t + x];
        b[y][x] = B[(t + y) * n + col];
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    C[row * n + col] = sum;
}
KERNEL(stencil) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = INDEX, at = row * n + col;
    bool is_inside = row > 0 && row < n - 1 && col > 0 && col < n - 1;
    C[at] = is_inside ? 0.2f * (A[at] + A[at - 1] + A[at + 1] + A[at - n] + A[at + n]) : A[at];
}
KERNEL(softmax) {
    __shared__ float part[256];
    const float* in = A + blockIdx.x * n;
    int x = threadIdx.x;
    float top = in[0], sum = 0;
    for (int i = x; i < n; i += 256) top = fmaxf(top, in[i]);
    part[x] = top;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (x < half) part[x] = fmaxf(part[x], part[x + half]);
        __syncthreads();
    }
    top = part[0];
    __syncthreads();
    for (int i = x; i < n; i += 256) sum += expf(in[i] - top);
    part[x] = sum;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (x < half) part[x] += part[x + half];
        __syncthreads();
    }
    for (int i = x; i < n; i += 256) C[blockIdx.x * n + i] = expf(in[i] - top) / part[0];
}
KERNEL(wmma_gemm) {
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(a, (const __half*)A + blockIdx.y * 16 * n + k, n);
        load_matrix_sync(b, (const __half*)B + k * n + blockIdx.x * 16, n);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(C + (blockIdx.y * n + blockIdx.x) * 16, sum, n, mem_row_major);
}
KERNEL(axpy) { C[INDEX] = 2 * A[INDEX] + B[INDEX]; }
KERNEL(math_library) { C[INDEX] = expf(A[INDEX]) * sinf(B[INDEX]) + (float)log((double)A[INDEX]); }
KERNEL(half_polynomial) {
    __half x = A[INDEX], sum = B[INDEX];
    for (int k = 0; k < 16; ++k) sum = __hfma(sum, x, x);
    C[INDEX] = sum;
}
KERNEL(shuffle_and_atomic) {
    float sum = A[INDEX] * B[INDEX];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(C, sum);
}
KERNEL(divergent_loop) {
    int steps = 0;
    for (unsigned x = INDEX + 1; x != 1 && steps < n; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
    C[INDEX] = steps;
}
)";

struct Subject {
    const char* entry;
    int n;
    Dim3 grid;
    Dim3 block;
    void (*plain)(int, const float*, const float*, float*) = nullptr;
    bool reads_halves = false;
};

constexpr Subject subjects[] = {
    {"tiled_gemm", 512, {32, 32}, {16, 16}, plain_loops::tiled_gemm},
    {"stencil", 1024, {32, 128}, {32, 8}, plain_loops::stencil},
    {"softmax", 1024, {1024}, {256}, plain_loops::softmax},
    {"wmma_gemm", 512, {32, 32}, {32}, nullptr, true},
    {"axpy", 0, {elements / 256}, {256}},
    {"math_library", 0, {elements / 256}, {256}},
    {"half_polynomial", 0, {elements / 256}, {256}},
    {"shuffle_and_atomic", 0, {elements / 256}, {256}},
    {"divergent_loop", 200, {256}, {256}},
};

Workload workload_of(const Subject& subject, std::span<const std::byte> input) {
    Workload workload{.launches = {{.entry = subject.entry, .grid = subject.grid, .block = subject.block}}};
    auto& parameters = workload.launches[0].parameters;
    parameters.push_back({.bytes = std::vector<std::byte>(sizeof subject.n)});
    std::memcpy(parameters[0].bytes.data(), &subject.n, sizeof subject.n);
    for (const Role role : {Role::in, Role::in, Role::scratch}) {
        parameters.push_back(
            {.bytes = std::vector<std::byte>(8), .pointers = {{0, workload.buffers.size()}}});
        workload.buffers.push_back({.role = role, .bytes = input.size(), .initial = input});
    }
    return workload;
}

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double wall_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Speed {
    double seconds;
    double rate;  // in millions of thread-instructions a second
};

template <typename Work>
double median_seconds(double (*now)(), const Work& work) {
    std::vector<double> times;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const double start = now();
        work();
        times.push_back(now() - start);
    }
    std::sort(times.begin(), times.end());
    return times[repeats / 2];
}

Speed median_speed(Backend& backend, ProgramId program, double (*now)()) {
    double instructions = 0;
    const double seconds = median_seconds(
        now, [&] { instructions = static_cast<double>(backend.run(program, {}).instructions.value_or(0)); });
    return {seconds, instructions / seconds / 1e6};
}

double seconds_to_trace(Backend& backend, ProgramId program, TraceGoal goal) {
    const TraceRequest request{.goal = goal,
                               .outputs = {{"C", 2, ElementType::f32, elements, 0, sizeof(float)}}};
    return median_seconds(processor_seconds, [&] {
        TraceReport report;
        backend.trace(program, request, report);
    });
}

/// After a run of the kernel, whose result the loops must reproduce to within rounding.
double seconds_of_plain_loops(const Subject& subject, Backend& backend, const std::vector<float>& input) {
    std::vector<float> plain(static_cast<std::size_t>(subject.n) * subject.n);
    const double seconds = median_seconds(
        processor_seconds, [&] { subject.plain(subject.n, input.data(), input.data(), plain.data()); });
    std::vector<float> emulated(plain.size());
    backend.read(2, 0, std::as_writable_bytes(std::span(emulated)));
    if (!std::ranges::equal(plain, emulated, [](float a, float b) { return std::fabs(a - b) <= 1e-4F * a; }))
        throw std::logic_error(fmt::format("the plain loops of {} give another result", subject.entry));
    return seconds;
}

void run_benchmark(std::string_view only) {
    CompileRequest request{.source = snapshot_text("benchmark.cu", source), .line_info = true};
    const Program program{{compile(request)}};
    request.ptx_only = request.marks_calls = true;
    const Program marked{{compile(request)}};
    std::vector<float> input(elements);
    std::vector<std::uint16_t> halves(2 * input.size());
    for (std::size_t index = 0; index < elements; ++index) {
        input[index] = static_cast<float>(index % 997 + 1) / 998;
        halves[index] = round_to_f16(input[index] - 0.5);
    }

    fmt::print("Million thread-instructions a second, median of {} runs\n", repeats);
    fmt::print("{:<20}{:>20}{:>10}{:>16}{:>16}{:>16}{:>16}\n", "kernel", "1 core (CPU time)", "seconds",
               "x plain loops", fmt::format("{} cores", thread_count()), "x with shadows", "x for diagnosis");
    const auto backend = make_emulator();
    for (const Subject& subject : subjects) {
        if (!only.empty() && only != subject.entry) continue;
        backend->load_workload(workload_of(subject, subject.reads_halves ? std::as_bytes(std::span(halves))
                                                                         : std::as_bytes(std::span(input))));
        const ProgramId id = backend->load_program(program);
        limit_threads(1);
        const Speed one_core = median_speed(*backend, id, processor_seconds);
        const std::string beside_loops =
            subject.plain == nullptr
                ? "-"
                : fmt::format("{:.1f}", one_core.seconds / seconds_of_plain_loops(subject, *backend, input));
        const ProgramId traced = backend->load_program(marked);
        const double shadows = seconds_to_trace(*backend, traced, TraceGoal::truth) / one_core.seconds;
        const double diagnosis = seconds_to_trace(*backend, traced, TraceGoal::diagnose) / one_core.seconds;
        limit_threads(0);
        fmt::print("{:<20}{:>20.0f}{:>10.4f}{:>16}{:>16.0f}{:>16.1f}{:>16.1f}\n", subject.entry,
                   one_core.rate, one_core.seconds, beside_loops,
                   median_speed(*backend, id, wall_seconds).rate, shadows, diagnosis);
    }
}

}  // namespace
}  // namespace flagsweep

int main(int count, char** arguments) {
    try {
        flagsweep::run_benchmark(count > 1 ? arguments[1] : "");
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

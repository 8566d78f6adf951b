#include "backend/gpu/instruments.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "base/channel.hpp"
#include "base/status.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep::gpu {
namespace {

constexpr unsigned instrument_block = 256;
constexpr double instrument_timeout_s = 30;

constexpr const char* instrument_source = R"(
typedef unsigned long long u64;

// One-to-one, so a single changed word always changes a sum.
__device__ u64 scramble(u64 x, u64 odd) {
    for (int round = 0; round < 3; ++round) x = (x ^ x >> 32) * odd;
    return x ^ x >> 29;
}

// Two sums over every word and its place. Integer sums do not depend on the order of the atomics.
extern "C" __global__ void fingerprint(const unsigned char* bytes, u64 size, u64* sums) {
    const u64 golden_ratio = 0x9e3779b97f4a7c15ull, root_of_three = 0xbb67ae8584caa73bull;
    u64 first = 0, second = 0;
    for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; 4 * i < size; i += gridDim.x * (u64)blockDim.x) {
        unsigned word = 0;
        if (4 * i + 4 <= size) word = ((const unsigned*)bytes)[i];
        else for (u64 k = 4 * i; k < size; ++k) word = word << 8 | bytes[k];
        first += scramble(i << 32 | word, golden_ratio);
        second += scramble(i * golden_ratio + word, root_of_three);
    }
    for (int step = 16; step > 0; step /= 2) {
        first += __shfl_down_sync(~0u, first, step);
        second += __shfl_down_sync(~0u, second, step);
    }
    if (threadIdx.x % 32 != 0) return;
    atomicAdd(sums, first);
    atomicAdd(sums + 1, second);
}

// Reading leaves the cache clean. After writing, the timed kernel would pay for the write-backs.
extern "C" __global__ void evict(const uint4* zeros, u64 count, unsigned* never_written) {
    unsigned any = 0;
    for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < count; i += gridDim.x * (u64)blockDim.x) {
        const uint4 words = __ldcg(zeros + i);
        any |= words.x | words.y | words.z | words.w;
    }
    if (any != 0) *never_written = any;
}

// Adds 1 + 2 + ... + n, which every float on the way holds exactly.
extern "C" __global__ void count_up(float* sum) { atomicAdd(sum, blockIdx.x * blockDim.x + threadIdx.x + 1.0f); }

// Holds the stream while the host queues the work, so that launch overhead is not timed. It gives up
// after some 50 ms: a host that fills the launch queue would otherwise wait for it for ever.
extern "C" __global__ void hold(const volatile unsigned* released) {
    const long long start = clock64();
    while (*released == 0 && clock64() - start < 100000000) {}
}
)";

Owned<CUevent> make_event() {
    CUevent event = nullptr;
    require(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
    return Owned<CUevent>(event);
}

template <typename... Arguments>
void launch_instrument(CUfunction kernel, unsigned blocks, unsigned threads, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses{&arguments...};
    check(driver().cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, the_stream, addresses.data(),
                                  nullptr),
          "launching flagsweep's own kernel");
}

}  // namespace

Module compile_instruments(int architecture) {
    return compile_cached({.source = snapshot_text("instruments.cu", instrument_source),
                           .entries = {"fingerprint", "evict", "count_up", "hold"},
                           .architecture = architecture});
}

Instruments::Instruments(const Module& kernels, const Context& context)
    : started_(make_event()),
      stopped_(make_event()),
      sums_(sizeof(Digest), "fingerprints"),
      // Reading only as much as the cache holds leaves part of a kernel's data in it.
      filler_bytes_(std::size_t{2} * context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      l2_filler_(filler_bytes_, "flushing the L2 cache"),
      most_blocks_(8 * context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) {
    constexpr std::string_view doing = "loading flagsweep's own kernels";
    CUmodule module = nullptr;
    require(driver().cuModuleLoadData(&module, kernels.cubin.data()), doing);
    module_.reset(module);
    require(driver().cuModuleGetFunction(&fingerprint_kernel_, module, "fingerprint"), doing);
    require(driver().cuModuleGetFunction(&hold_kernel_, module, "hold"), doing);
    require(driver().cuModuleGetFunction(&evict_kernel_, module, "evict"), doing);
    void* flag = nullptr;
    require(driver().cuMemHostAlloc(&flag, sizeof(std::uint32_t), CU_MEMHOSTALLOC_DEVICEMAP), doing);
    released_.reset(static_cast<std::uint32_t*>(flag));
    fill_on_device(l2_filler_.address(), 0, filler_bytes_);
    check_health();
    std::array<double, 9> empty_us{};
    for (double& sample : empty_us) sample = between_events([] {}, "hold", instrument_timeout_s);
    events_us_ = *std::ranges::min_element(empty_us);
}

void Instruments::check_health() {
    constexpr unsigned blocks = 16;
    constexpr float count = blocks * instrument_block;
    CUfunction kernel = nullptr;
    require(driver().cuModuleGetFunction(&kernel, module_.get(), "count_up"), "checking the GPU");
    fill_on_device(sums_.address(), 0, sizeof(float));
    launch_instrument(kernel, blocks, instrument_block, sums_.address());
    wait_for_stream("count_up", instrument_timeout_s);
    float sum = 0;
    require(driver().cuMemcpyDtoH(&sum, sums_.address(), sizeof sum), "checking the GPU");
    if (sum != count * (count + 1) / 2) throw MachineError("the GPU gives a wrong answer to a known sum");
}

Digest Instruments::fingerprint(CUdeviceptr start, std::size_t bytes) {
    fill_on_device(sums_.address(), 0, sizeof(Digest));
    const auto blocks =
        static_cast<unsigned>(std::min<std::size_t>(most_blocks_, bytes / 4 / instrument_block + 1));
    launch_instrument(fingerprint_kernel_, blocks, instrument_block, start, bytes, sums_.address());
    Digest digest;
    check(driver().cuMemcpyDtoH(&digest, sums_.address(), sizeof digest), "reading a fingerprint");
    return digest;
}

void Instruments::evict_l2() {
    constexpr std::size_t bytes_a_read = 16;
    launch_instrument(evict_kernel_, most_blocks_, instrument_block, l2_filler_.address(),
                      filler_bytes_ / bytes_a_read, sums_.address());
}

double Instruments::time(const std::function<void()>& enqueue, bool cold_l2, std::string_view name,
                         double timeout_s) {
    if (cold_l2) evict_l2();
    return between_events(enqueue, name, timeout_s) - events_us_;
}

double Instruments::between_events(const std::function<void()>& enqueue, std::string_view name,
                                   double timeout_s) {
    const std::atomic_ref<std::uint32_t> released(*released_);
    released = 0;
    launch_instrument(hold_kernel_, 1, 1, released_.get());
    check(driver().cuEventRecord(started_.get(), the_stream), "timing");
    enqueue();
    check(driver().cuEventRecord(stopped_.get(), the_stream), "timing");
    const bool started_early = driver().cuEventQuery(started_.get()) == CUDA_SUCCESS;
    released = 1;
    const auto queued = Clock::now();
    wait_for_stream(name, timeout_s);
    backlog_us_ = started_early ? 1e6 * seconds_since(queued) : HUGE_VAL;
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, started_.get(), stopped_.get()), "timing");
    return 1000.0 * milliseconds;
}

}  // namespace flagsweep::gpu

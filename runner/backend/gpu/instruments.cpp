#include "backend/gpu/instruments.hpp"

#include <algorithm>
#include <array>

#include "base/status.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep::gpu {
namespace {

constexpr unsigned instrument_block = 256;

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

extern "C" __global__ void find_damage(const unsigned char* const* zones, unsigned zone_bytes, unsigned value,
                                       u64 first, u64* lowest) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (zones[i / zone_bytes][i % zone_bytes] != value) atomicMin(lowest, first + i);
}
)";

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
                           .entries = {"fingerprint", "evict", "count_up", "hold", "find_damage"},
                           .architecture = architecture});
}

Instruments::Instruments(const Module& kernels, const Context& context)
    : sums_(sizeof(Digest), "fingerprints"),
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
    require(driver().cuModuleGetFunction(&damage_kernel_, module, "find_damage"), doing);
    fill_on_device(l2_filler_.address(), 0, filler_bytes_);
    check_health();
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

void Instruments::hold(const std::uint32_t* released) { launch_instrument(hold_kernel_, 1, 1, released); }

void Instruments::find_damage(CUdeviceptr zones, std::size_t count, unsigned value, std::uint64_t first,
                              CUdeviceptr lowest) {
    launch_instrument(damage_kernel_, static_cast<unsigned>(count * guard_bytes / instrument_block),
                      instrument_block, zones, unsigned{guard_bytes}, value, first, lowest);
}

}  // namespace flagsweep::gpu

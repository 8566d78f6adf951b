#include "backend/gpu/instruments.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "compile/compiler.hpp"

namespace flagsweep::gpu {
namespace {

constexpr unsigned fingerprint_block = 256;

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
    return compile({.source = snapshot_text("instruments.cu", instrument_source),
                    .entries = {"fingerprint", "hold"},
                    .architecture = architecture});
}

Instruments::Instruments(const Module& kernels, const Context& context)
    : started_(make_event()),
      stopped_(make_event()),
      sums_(sizeof(Digest), "fingerprints"),
      l2_bytes_(context.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      l2_filler_(l2_bytes_, "flushing the L2 cache"),
      most_blocks_(8 * context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) {
    constexpr std::string_view doing = "loading flagsweep's own kernels";
    CUmodule module = nullptr;
    require(driver().cuModuleLoadData(&module, kernels.cubin.data()), doing);
    module_.reset(module);
    require(driver().cuModuleGetFunction(&fingerprint_kernel_, module, "fingerprint"), doing);
    require(driver().cuModuleGetFunction(&hold_kernel_, module, "hold"), doing);
    void* flag = nullptr;
    require(driver().cuMemHostAlloc(&flag, sizeof(std::uint32_t), CU_MEMHOSTALLOC_DEVICEMAP), doing);
    released_.reset(static_cast<std::uint32_t*>(flag));
}

Digest Instruments::fingerprint(CUdeviceptr start, std::size_t bytes) {
    fill_on_device(sums_.address(), 0, sizeof(Digest));
    const auto blocks =
        static_cast<unsigned>(std::min<std::size_t>(most_blocks_, bytes / 4 / fingerprint_block + 1));
    launch_instrument(fingerprint_kernel_, blocks, fingerprint_block, start, bytes, sums_.address());
    Digest digest;
    check(driver().cuMemcpyDtoH(&digest, sums_.address(), sizeof digest), "reading a fingerprint");
    return digest;
}

double Instruments::time(const std::function<void()>& enqueue, bool cold_l2) {
    if (cold_l2) fill_on_device(l2_filler_.address(), 0, l2_bytes_);
    const std::atomic_ref<std::uint32_t> released(*released_);
    released = 0;
    launch_instrument(hold_kernel_, 1, 1, released_.get());
    check(driver().cuEventRecord(started_.get(), the_stream), "timing");
    enqueue();
    check(driver().cuEventRecord(stopped_.get(), the_stream), "timing");
    released = 1;
    check(driver().cuStreamSynchronize(the_stream), "timing");
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, started_.get(), stopped_.get()), "timing");
    return 1000.0 * milliseconds;
}

}  // namespace flagsweep::gpu

#pragma once

#include <cuda.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace flagsweep::gpu {

// cuda.h maps each name to its current version (cuMemAlloc_v2), here and wherever these are called.
// clang-format off
#define FLAGSWEEP_DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
    X(cuLinkCreate) X(cuLinkAddData) X(cuLinkComplete) X(cuLinkDestroy) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuLaunchKernel) X(cuMemAlloc) \
    X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemcpyHtoD) \
    X(cuMemcpyDtoH) X(cuMemcpyDtoDAsync) X(cuMemsetD8Async) X(cuStreamQuery) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) \
    X(cuMemcpy2DAsync) X(cuEventElapsedTime) X(cuMemHostRegister) X(cuMemHostUnregister) X(cuDeviceGetPCIBusId)
// clang-format on

/// The driver's functions, found at run time so that the program starts without them.
struct Driver {
#define FLAGSWEEP_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    FLAGSWEEP_DRIVER_FUNCTIONS(FLAGSWEEP_DECLARE)
#undef FLAGSWEEP_DECLARE
};

/// Loads and initialises the driver on first use. Throws MachineError.
const Driver& driver();

/// Throws VariantFailure: `crash` for a fault in a kernel, and otherwise `launch_error`. What no program
/// could have caused is the machine's fault.
void check(CUresult result, std::string_view doing);

/// Waits for the stream, as `check` throws. After a timeout the kernel goes on until the process ends.
void wait_for_stream(std::string_view name, double timeout_s);

/// Throws MachineError.
void require(CUresult result, std::string_view doing);

// NOLINTBEGIN(bugprone-exception-escape): the driver is loaded before there is anything to release
struct Release {
    void operator()(CUmodule module) const noexcept { driver().cuModuleUnload(module); }
    void operator()(CUevent event) const noexcept { driver().cuEventDestroy(event); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// All work goes to one stream, which the blocking copies wait for.
inline constexpr CUstream the_stream = nullptr;

/// A device's primary context, current on this thread while the object lives.
class Context {
public:
    explicit Context(int ordinal);
    ~Context() { driver().cuDevicePrimaryCtxRelease(device_); }
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    int attribute(CUdevice_attribute which) const;
    std::string bus_id() const;

private:
    CUdevice device_ = 0;
};

class DeviceMemory {
public:
    DeviceMemory() = default;
    DeviceMemory(std::size_t bytes, std::string_view purpose);

    CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(start_.get()); }

private:
    struct Free {
        void operator()(void* start) const noexcept {
            driver().cuMemFree(reinterpret_cast<CUdeviceptr>(start));
        }
    };
    std::unique_ptr<void, Free> start_;
};
// NOLINTEND(bugprone-exception-escape)

/// Queued on the stream.
void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::size_t bytes);
void fill_on_device(CUdeviceptr start, unsigned char value, std::size_t bytes);

}  // namespace flagsweep::gpu

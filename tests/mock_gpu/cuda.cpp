// Three GPUs, the last of another model. A user's kernel writes 64 zeros to its second argument, adds a line
// to the state file `launches`, and misbehaves as a text in its module says:
//   mock:hang   never ends                  mock:tire   hangs in its 5th launch, and mock:age at `lifetime`
//   mock:fault  ruins the context           mock:burn   takes the GPU off the bus, unless `repaired` is set
//   mock:waver  differs in its 3rd launch   mock:stray  writes past its output in its 6th
//   mock:trip   ruins the context in its 6th
//   mock:spoil  gives its first input as its first output, and then adds 1 to that input

#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>

#include "state.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter,
// bugprone-easily-swappable-parameters)
struct CUfunc_st {
    std::string name;
    std::string act;
    int launches = 0;
};

struct CUmod_st {
    std::string act;
    std::map<std::string, CUfunc_st> functions;
};

struct CUevent_st {
    double microseconds = 0;
};

namespace {

int ordinal = 0;
unsigned modules = 0;
bool launches_block = false;
double clock_us = 0;
CUresult stream_state = CUDA_SUCCESS;

template <typename T>
T argument(void** arguments, int index) {
    return *static_cast<T*>(arguments[index]);
}

template <typename T, typename Value>
CUresult give(T* into, Value value) {
    *into = value;
    return CUDA_SUCCESS;
}

CUresult copy(void* to, const void* from, size_t bytes) {
    std::memcpy(to, from, bytes);
    return stream_state;
}

void* host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

/// A cubin is an ELF file, whose program headers come last.
std::string act_in(const char* cubin) {
    std::uint64_t size = 0;
    std::memcpy(&size, cubin + 32, sizeof size);
    const std::string bytes(cubin, size);
    const std::size_t found = bytes.find("mock:");
    return found == std::string::npos ? "" : bytes.c_str() + found + 5;
}

void launch_users_kernel(CUfunc_st& kernel, float* input, float* output) {
    constexpr int elements = 64;
    ++kernel.launches;
    std::fill_n(output, elements, kernel.act == "waver" && kernel.launches == 3 ? 1 : 0);
    if (kernel.act.starts_with("spoil")) output[0] = input[0]++;
    if (kernel.act == "stray" && kernel.launches == 6) output[elements] = 0;
    std::ofstream(state_path("launches"), std::ios::app) << ordinal << ' ' << kernel.act << '\n';
    clock_us += launches_block ? 200 : 100;
    if (kernel.act == "hang" || (kernel.act == "tire" && kernel.launches == 5) ||
        (kernel.act == "age" && kernel.launches == static_cast<int>(state_number("lifetime", 9))))
        stream_state = CUDA_ERROR_NOT_READY;
    if (kernel.act == "fault" || (kernel.act == "trip" && kernel.launches == 6))
        stream_state = static_cast<CUresult>(state_number("fault", CUDA_ERROR_MISALIGNED_ADDRESS));
    if (kernel.act != "burn" || is_set("repaired")) return;
    std::ofstream(state_path("gone" + std::to_string(ordinal))) << '\n';
    stream_state = CUDA_ERROR_LAUNCH_FAILED;
}

void find_damage(void** arguments, size_t bytes) {
    const auto zone_bytes = argument<unsigned>(arguments, 1);
    const std::string whole(zone_bytes, static_cast<char>(argument<unsigned>(arguments, 2)));
    size_t& lowest = *argument<size_t*>(arguments, 4);
    for (size_t zone = 0; zone < bytes / zone_bytes; ++zone) {
        const std::string_view found(argument<char**>(arguments, 0)[zone], zone_bytes);
        if (found == whole) continue;
        lowest = std::min(
            lowest, argument<size_t>(arguments, 3) + zone * zone_bytes + found.find_first_not_of(whole[0]));
    }
}

}  // namespace

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                        unsigned, unsigned, CUstream, void** arguments, void**) {
    const auto count = static_cast<float>(blocks * threads);
    if (stream_state != CUDA_SUCCESS) return CUDA_SUCCESS;  // queued, and never run
    if (kernel->name == "count_up")
        *argument<float*>(arguments, 0) = is_set("miscounts") ? 0 : count * (count + 1) / 2;
    else if (kernel->name == "fingerprint")
        *argument<size_t*>(arguments, 2) =
            std::hash<std::string_view>()({argument<char*>(arguments, 0), argument<size_t>(arguments, 1)});
    else if (kernel->name == "find_damage")
        find_damage(arguments, size_t{blocks} * threads);
    else if (kernel->name != "evict" && kernel->name != "hold")
        launch_users_kernel(*kernel, argument<float*>(arguments, 0), argument<float*>(arguments, 1));
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice device) {
    ordinal = device;
    return is_set("gone" + std::to_string(device)) ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return give(value, 9);
    return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 1024);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
    if (bytes > state_number("free_bytes", ~0U)) return CUDA_ERROR_OUT_OF_MEMORY;
    return give(address, reinterpret_cast<CUdeviceptr>(std::malloc(bytes)));
}

CUresult cuMemFree(CUdeviceptr address) {
    std::free(host(address));
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, size_t bytes, CUstream) {
    std::memset(host(start), value, bytes);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) {
    return give(kernel, &(module->functions[name] = {name, module->act}));
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    if (modules == state_number("most_modules", ~0U)) return CUDA_ERROR_OUT_OF_MEMORY;
    ++modules;
    return give(module, new CUmod_st{act_in(static_cast<const char*>(image)), {}});
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char*) {
    *bytes = 1;
    return give(address, reinterpret_cast<CUdeviceptr>(module->act.data()));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
    return give(value, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

CUresult cuDeviceGetName(char* name, int, CUdevice device) {
    return copy(name, device < 2 ? "Mock A" : "Mock B", 7);
}
CUresult cuDeviceGetPCIBusId(char*, int, CUdevice) { return CUDA_SUCCESS; }
CUresult cuInit(unsigned) { return give(&launches_block, std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr); }
CUresult cuDriverGetVersion(int* version) {
    return give(version, static_cast<int>(state_number("version", 99000)));
}
CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuDeviceGetCount(int* count) { return give(count, 3); }
CUresult cuDeviceGet(CUdevice* device, int number) { return give(device, number); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, size_t{1} << 32); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuLinkCreate(unsigned, CUjit_option*, void**, CUlinkState*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuLinkAddData(CUlinkState, CUjitInputType, void*, size_t, const char*, unsigned, CUjit_option*,
                       void**) {
    return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuLinkComplete(CUlinkState, void**, size_t*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuLinkDestroy(CUlinkState) { return CUDA_SUCCESS; }
CUresult cuModuleUnload(CUmodule) { return give(&modules, modules - 1); }
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void** start, size_t bytes, unsigned) { return give(start, std::malloc(bytes)); }
CUresult cuMemFreeHost(void* start) { return cuMemFree(reinterpret_cast<CUdeviceptr>(start)); }
CUresult cuMemHostRegister(void*, size_t, unsigned) { return CUDA_SUCCESS; }
CUresult cuMemHostUnregister(void*) { return CUDA_SUCCESS; }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) { return copy(host(to), from, bytes); }
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) { return copy(to, host(from), bytes); }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
    copy(host(to), host(from), bytes);
    return CUDA_SUCCESS;
}
CUresult cuStreamQuery(CUstream) { return stream_state; }
CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D*, CUstream) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuEventQuery(CUevent) { return CUDA_ERROR_NOT_READY; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream) { return give(&event->microseconds, clock_us += 1.25); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return give(milliseconds, static_cast<float>((end->microseconds - start->microseconds) / 1000));
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter, bugprone-easily-swappable-parameters)

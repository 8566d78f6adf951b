#include "capture/library/calls.hpp"

#include <span>

namespace flagsweep::capture {
namespace {

template <typename Parameters>
const Parameters& as(const CUpti_CallbackData& call) {
    return *static_cast<const Parameters*>(call.functionParams);
}

template <typename Sized>
LaunchCall shape_of(const Sized& sized) {
    return {.grid = {sized.gridDimX, sized.gridDimY, sized.gridDimZ},
            .block = {sized.blockDimX, sized.blockDimY, sized.blockDimZ},
            .shared_bytes = sized.sharedMemBytes};
}

template <typename Parameters>
Transfer memset_1d(const CUpti_CallbackData& call, std::uint64_t width) {
    return {.to = as<Parameters>(call).dstDevice, .bytes = as<Parameters>(call).N * width};
}

template <typename Parameters>
Transfer memset_2d(const CUpti_CallbackData& call, std::uint64_t width) {
    const auto& set = as<Parameters>(call);
    return {.to = set.dstDevice, .bytes = set.Width * width, .rows = set.Height, .to_pitch = set.dstPitch};
}

Transfer copy_2d(const CUDA_MEMCPY2D& copy) {
    const auto start = [](CUmemorytype type, CUdeviceptr device, std::uint64_t offset) {
        return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? device + offset : 0;
    };
    return {start(copy.dstMemoryType, copy.dstDevice, copy.dstY * copy.dstPitch + copy.dstXInBytes),
            start(copy.srcMemoryType, copy.srcDevice, copy.srcY * copy.srcPitch + copy.srcXInBytes),
            copy.WidthInBytes,
            copy.Height,
            copy.dstPitch,
            copy.srcPitch};
}

}  // namespace

CallKind kind_of_call(std::string_view name) {
    name = name.substr(0, name.find('_'));
    if (name == "cuLaunchKernel" || name == "cuLaunchKernelEx" || name == "cuLaunchCooperativeKernel")
        return CallKind::launch;
    for (const char* allocating :
         {"cuMemAlloc", "cuMemAllocPitch", "cuMemAllocAsync", "cuMemAllocFromPoolAsync", "cuMemAllocManaged",
          "cuMemAllocHost", "cuMemHostAlloc", "cuMemHostRegister", "cuMemMap"})
        if (name == allocating) return CallKind::allocation;
    if (name.starts_with("cuMemFree") || name == "cuMemHostUnregister" || name == "cuMemUnmap")
        return CallKind::release;
    if (name.starts_with("cuMemset") ||
        (name.starts_with("cuMemcpy") && name.find("toH") == std::string_view::npos &&
         name.find("toA") == std::string_view::npos))
        return CallKind::transfer;
    if (name.starts_with("cuStreamBeginCapture")) return CallKind::graph_start;
    if (name == "cuStreamEndCapture") return CallKind::graph_end;
    return name == "cuGraphLaunch" ? CallKind::graph_launch : CallKind::ignored;
}

LaunchCall launch_in(const CUpti_CallbackData& call) {
    const std::string_view name = call.functionName;
    LaunchCall launch;
    const auto take_arguments = [&](const auto& given) {
        launch.function = given.f;
        launch.parameters = given.kernelParams;
        if constexpr (requires { given.extra; }) launch.extra = given.extra;
    };
    constexpr const char* cooperative = "it is a cooperative launch";
    if (name.starts_with("cuLaunchCooperativeKernel")) return {.obstacle = cooperative};
    if (!name.starts_with("cuLaunchKernelEx")) {
        launch = shape_of(as<cuLaunchKernel_params>(call));
        take_arguments(as<cuLaunchKernel_params>(call));
        return launch;
    }
    const CUlaunchConfig& config = *as<cuLaunchKernelEx_params>(call).config;
    launch = shape_of(config);
    take_arguments(as<cuLaunchKernelEx_params>(call));
    for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
        const auto& cluster = attribute.value.clusterDim;
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0)
            launch.obstacle = cooperative;
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && cluster.x * cluster.y * cluster.z > 1)
            launch.obstacle = "it is launched in clusters";
    }
    return launch;
}

Region allocation_in(const CUpti_CallbackData& call) {
    const std::string_view name = call.functionName;
    if (name.starts_with("cuMemMap")) return {as<cuMemMap_params>(call).ptr, as<cuMemMap_params>(call).size};
    if (name.starts_with("cuMemAllocPitch")) {
        const auto& pitched = as<cuMemAllocPitch_v2_params>(call);
        return {*pitched.dptr, *pitched.pPitch * pitched.Height};
    }
    if (name.starts_with("cuMemHostRegister")) {
        const auto& registered = as<cuMemHostRegister_v2_params>(call);
        return {.address = reinterpret_cast<std::uint64_t>(registered.p),
                .bytes = registered.bytesize,
                .host_kind = "pinned"};
    }
    // All the others start with the place for the address, and the size.
    const auto& plain = as<cuMemAlloc_v2_params>(call);
    const bool is_pinned = name.find("Host") != std::string_view::npos;
    return {.address = *plain.dptr,
            .bytes = plain.bytesize,
            .host_kind = is_pinned                               ? "pinned"
                         : name.starts_with("cuMemAllocManaged") ? "managed"
                                                                 : nullptr};
}

std::uint64_t address_released_in(const CUpti_CallbackData& call) {
    return as<cuMemFree_v2_params>(call).dptr;
}

std::optional<Transfer> transfer_in(const CUpti_CallbackData& call) {
    std::string_view name = call.functionName;
    name = name.substr(0, std::min(name.find('_'), name.find("Async")));
    if (name == "cuMemcpy" || name == "cuMemcpyDtoD" || name == "cuMemcpyHtoD") {
        const auto& copy = as<cuMemcpy_params>(call);
        return Transfer{copy.dst, copy.src, copy.ByteCount};
    }
    if (name.starts_with("cuMemcpy2D")) return copy_2d(*as<cuMemcpy2D_v2_params>(call).pCopy);
    if (name == "cuMemsetD8") return memset_1d<cuMemsetD8_v2_params>(call, 1);
    if (name == "cuMemsetD16") return memset_1d<cuMemsetD16_v2_params>(call, 2);
    if (name == "cuMemsetD32") return memset_1d<cuMemsetD32_v2_params>(call, 4);
    if (name == "cuMemsetD2D8") return memset_2d<cuMemsetD2D8_v2_params>(call, 1);
    if (name == "cuMemsetD2D16") return memset_2d<cuMemsetD2D16_v2_params>(call, 2);
    if (name == "cuMemsetD2D32") return memset_2d<cuMemsetD2D32_v2_params>(call, 4);
    return std::nullopt;
}

}  // namespace flagsweep::capture

#pragma once

#include <string_view>

namespace flagsweep::gpu {

/// The part of cuBLAS's stable C interface that is used. It is declared here because the library is
/// optional: flagsweep builds where only NVRTC and cuda.h are installed.
namespace cublas {
constexpr int as_is = 0, transposed = 1;                                         // cublasOperation_t
constexpr int lower = 0, upper = 1;                                              // cublasFillMode_t
constexpr int non_unit_diagonal = 0;                                             // cublasDiagType_t
constexpr int on_host = 0, on_device = 1;                                        // cublasPointerMode_t
constexpr int invalid_value = 7, architecture_mismatch = 8, not_supported = 15;  // cublasStatus_t
constexpr int default_math = 0, tf32_math = 3, full_precision_reductions = 16;   // cublasMath_t
constexpr int real_f32 = 0, real_f16 = 2, real_bf16 = 14;                        // cudaDataType
constexpr int compute_f32 = 68;                                                  // cublasComputeType_t
constexpr int default_algorithm = -1;                                            // cublasGemmAlgo_t
}  // namespace cublas

/// Throws VariantFailure where cuBLAS, or the function, is missing.
void* cublas_function(std::string_view name);

/// The handle for the current context.
void* cublas_handle();

/// Throws VariantFailure unless `status` is success.
void check_cublas(int status, std::string_view name);

/// Calls `function` with the handle and `arguments`, whose types must be exactly those of its parameters.
template <typename... Arguments>
void call_cublas(std::string_view function, Arguments... arguments) {
    auto* call = reinterpret_cast<int (*)(void*, Arguments...)>(cublas_function(function));
    check_cublas(call(cublas_handle(), arguments...), function);
}

}  // namespace flagsweep::gpu

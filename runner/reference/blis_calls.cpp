#include "reference/blis_calls.hpp"

#include <blis.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <type_traits>

#include "reference/blas.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace flagsweep {
namespace {

#if defined(__x86_64__) && defined(BLIS_CONFIG_HASWELL)
/// BLIS picks its kernels for Intel CPUs by their features, but for AMD's by family, and gives a family
/// that it does not know (Zen 5 and later) the plain C kernels. It reads the override once, and `setenv` is
/// safe only before there are threads, so this runs before `main`.
[[gnu::constructor]] void choose_blis_kernels() {
    constexpr unsigned zen = 0x17;
    constexpr unsigned zen3 = 0x19;
    unsigned signature = 0;
    unsigned unused = 0;
    __builtin_cpu_init();
    if (__builtin_cpu_is("intel") || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        __get_cpuid(1, &signature, &unused, &unused, &unused) == 0)
        return;
    const unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    if (family <= zen || family == zen3) return;
    setenv("BLIS_ARCH_TYPE", std::to_string(BLIS_ARCH_HASWELL).c_str(), /*replace=*/0);
}
#endif

/// BLIS aborts when OpenMP gives it fewer threads than it asked for, as OMP_DYNAMIC and OMP_THREAD_LIMIT
/// allow. The functions are those of whichever OpenMP library BLIS brought, and each thread has its own
/// settings.
int threads_for_certain(unsigned wanted) {
    static const auto limit = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_thread_limit"));
    static const auto set_dynamic = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_dynamic"));
    static const auto set_levels =
        reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_max_active_levels"));
    if (limit == nullptr) return static_cast<int>(wanted);
    set_dynamic(0);
    set_levels(1);
    return std::min(static_cast<int>(wanted), limit());
}

template <typename T, typename Single, typename Double>
auto by_type(Single for_float, Double for_double) {
    if constexpr (std::is_same_v<T, float>)
        return for_float;
    else
        return for_double;
}

/// BLIS 0.9 takes even its inputs without `const`.
template <typename T>
T* as_input(const T* values) {
    return const_cast<T*>(values);
}

}  // namespace

template <typename T>
void Blis<T>::gemm(T alpha, const StridedMatrix<T>& a, const StridedMatrix<T>& b, T beta, T* c,
                   unsigned threads) {
    rntm_t runtime = BLIS_RNTM_INITIALIZER;
    bli_rntm_set_num_threads(threads_for_certain(threads), &runtime);
    by_type<T>(bli_sgemm_ex, bli_dgemm_ex)(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, a.rows, b.columns, a.columns,
                                           &alpha, as_input(a.start), a.row_stride, a.column_stride,
                                           as_input(b.start), b.row_stride, b.column_stride, &beta, c,
                                           b.columns, 1, nullptr, &runtime);
}

template <typename T>
void Blis<T>::gemv(T alpha, const StridedMatrix<T>& a, const T* x, T beta, T* y) {
    by_type<T>(bli_sgemv, bli_dgemv)(BLIS_NO_TRANSPOSE, BLIS_NO_CONJUGATE, a.rows, a.columns, &alpha,
                                     as_input(a.start), a.row_stride, a.column_stride, as_input(x), 1, &beta,
                                     y, 1);
}

template <typename T>
void Blis<T>::axpy(T alpha, std::span<const T> x, T* y) {
    by_type<T>(bli_saxpyv, bli_daxpyv)(BLIS_NO_CONJUGATE, x.size(), &alpha, as_input(x.data()), 1, y, 1);
}

template <typename T>
T Blis<T>::dot(std::span<const T> x, const T* y) {
    T result = 0;
    by_type<T>(bli_sdotv, bli_ddotv)(BLIS_NO_CONJUGATE, BLIS_NO_CONJUGATE, x.size(), as_input(x.data()), 1,
                                     as_input(y), 1, &result);
    return result;
}

template <typename T>
T Blis<T>::nrm2(std::span<const T> x) {
    T result = 0;
    by_type<T>(bli_snormfv, bli_dnormfv)(x.size(), as_input(x.data()), 1, &result);
    return result;
}

template <typename T>
T Blis<T>::asum(std::span<const T> x) {
    T result = 0;
    by_type<T>(bli_sasumv, bli_dasumv)(x.size(), as_input(x.data()), 1, &result);
    return result;
}

template <typename T>
void Blis<T>::trsv(const StridedMatrix<T>& a, bool upper, T* x) {
    T one = 1;
    by_type<T>(bli_strsv, bli_dtrsv)(upper ? BLIS_UPPER : BLIS_LOWER, BLIS_NO_TRANSPOSE, BLIS_NONUNIT_DIAG,
                                     a.rows, &one, as_input(a.start), a.row_stride, a.column_stride, x, 1);
}

template struct Blis<float>;
template struct Blis<double>;

std::string blis_description() {
    bli_init();
    const char* threading = bli_info_get_enable_openmp() != 0     ? "OpenMP"
                            : bli_info_get_enable_pthreads() != 0 ? "pthreads"
                                                                  : "no threads";
    return fmt::format("{} ({}, {})", bli_info_get_version_str(), bli_arch_string(bli_arch_query_id()),
                       threading);
}

}  // namespace flagsweep

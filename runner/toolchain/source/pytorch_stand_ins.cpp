#include "toolchain/source/pytorch.hpp"

// These must give the bits that PyTorch's own headers give. tests/cases/ml/extension.toml compares them.
namespace flagsweep {
namespace {

constexpr std::string_view float_types = R"(
#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict
#define C10_WARP_SIZE 32
#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) \
    __launch_bounds__(threads, (threads) * (blocks) <= 2048 ? (blocks) : (2047 + (threads)) / (threads))
#define CUDA_KERNEL_ASSERT(condition) assert(condition);
#define CUDA_KERNEL_ASSERT_MSG(condition, message) assert((condition) && message);

#define __FLAGSWEEP_BITS(T, Bits) \
    Bits x; \
    struct from_bits_t {}; \
    __device__ static constexpr from_bits_t from_bits() { return {}; } \
    T() = default; \
    __device__ constexpr T(Bits __bits, from_bits_t) : x(__bits) {}

// Arithmetic is in float. It is rounded back unless the other operand is a float or a double.
#define __FLAGSWEEP_MIXED(T, op, Result, Other, Via) \
    inline __device__ Result operator op(T __a, Other __b) { return Via(__a) op Via(__b); } \
    inline __device__ Result operator op(Other __a, T __b) { return Via(__a) op Via(__b); }
#define __FLAGSWEEP_OPERATOR(T, op) \
    inline __device__ T operator op(const T& __a, const T& __b) { return float(__a) op float(__b); } \
    inline __device__ T& operator op##=(T& __a, const T& __b) { return __a = __a op __b; } \
    inline __device__ float& operator op##=(float& __a, const T& __b) { return __a op##= float(__b); } \
    __FLAGSWEEP_MIXED(T, op, float, float, float) __FLAGSWEEP_MIXED(T, op, double, double, double) \
    __FLAGSWEEP_MIXED(T, op, T, int, T) __FLAGSWEEP_MIXED(T, op, T, int64_t, T)
#define __FLAGSWEEP_ARITHMETIC(T) \
    __FLAGSWEEP_OPERATOR(T, +) __FLAGSWEEP_OPERATOR(T, -) __FLAGSWEEP_OPERATOR(T, *) __FLAGSWEEP_OPERATOR(T, /)

#define __FLAGSWEEP_LIMIT(T, name, bits) static constexpr T name() { return T(bits, T::from_bits()); }
#define __FLAGSWEEP_LIMITS(T, fraction, bias, infinite, more) \
    template <> class numeric_limits<T> { \
        static constexpr int __sign = (2 * bias + 2) << fraction, __top = __sign - (infinite ? 1 << fraction : 1); \
    public: \
        static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false, \
            has_infinity = infinite; \
        static constexpr int radix = 2, digits = fraction + 1, min_exponent = 2 - bias, max_exponent = bias + 1; \
        __FLAGSWEEP_LIMIT(T, denorm_min, 1) __FLAGSWEEP_LIMIT(T, min, 1 << fraction) \
        __FLAGSWEEP_LIMIT(T, max, __top - 1) __FLAGSWEEP_LIMIT(T, lowest, __sign + __top - 1) \
        __FLAGSWEEP_LIMIT(T, epsilon, (bias - fraction) << fraction) \
        __FLAGSWEEP_LIMIT(T, quiet_NaN, __top | 1 << (fraction - 1)) more \
    };
#define __FLAGSWEEP_IEEE_LIMITS(T, fraction, bias) \
    __FLAGSWEEP_LIMITS(T, fraction, bias, true, __FLAGSWEEP_LIMIT(T, infinity, __top))

namespace c10 {
struct alignas(2) Half {
    __FLAGSWEEP_BITS(Half, unsigned short)
    __device__ Half(const __half& __value) : x(__half_as_ushort(__value)) {}
    __device__ Half(float __value) : x(__half_as_ushort(__float2half(__value))) {}
    __device__ operator __half() const { return __ushort_as_half(x); }
    __device__ operator float() const { return __half2float(__ushort_as_half(x)); }
};
struct alignas(2) BFloat16 {
    __FLAGSWEEP_BITS(BFloat16, unsigned short)
    __device__ BFloat16(const __nv_bfloat16& __value) : x(__bfloat16_as_ushort(__value)) {}
    __device__ BFloat16(float __value) : x(__bfloat16_as_ushort(__float2bfloat16(__value))) {}
    __device__ explicit operator __nv_bfloat16() const { return __ushort_as_bfloat16(x); }
    __device__ operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
};
struct Float8_e4m3fn {
    __FLAGSWEEP_BITS(Float8_e4m3fn, unsigned char)
    __device__ Float8_e4m3fn(float __value) : x(__nv_cvt_float_to_fp8(__value, __NV_SATFINITE, __NV_E4M3)) {}
    __device__ operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(x, __NV_E4M3)); }
};
struct Float8_e5m2 {
    __FLAGSWEEP_BITS(Float8_e5m2, unsigned char)
    __device__ Float8_e5m2(float __value) : x(__nv_cvt_float_to_fp8(__value, __NV_NOSAT, __NV_E5M2)) {}
    __device__ operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(x, __NV_E5M2)); }
};
__FLAGSWEEP_ARITHMETIC(Half)
__FLAGSWEEP_ARITHMETIC(BFloat16)
__FLAGSWEEP_ARITHMETIC(Float8_e4m3fn)
__FLAGSWEEP_ARITHMETIC(Float8_e5m2)
inline __device__ Half operator-(const Half& __a) { return __hneg(__ushort_as_half(__a.x)); }
inline __device__ BFloat16 operator-(const BFloat16& __a) { return -float(__a); }
inline __device__ Float8_e4m3fn operator-(const Float8_e4m3fn& __a) { return -float(__a); }
inline __device__ Float8_e5m2 operator-(const Float8_e5m2& __a) { return -float(__a); }
inline __device__ Half __ldg(const Half* __from) { return {::__ldg(&__from->x), Half::from_bits()}; }
inline __device__ BFloat16 __ldg(const BFloat16* __from) { return {::__ldg(&__from->x), BFloat16::from_bits()}; }
}

namespace std {
__FLAGSWEEP_IEEE_LIMITS(c10::Half, 10, 15)
__FLAGSWEEP_IEEE_LIMITS(c10::BFloat16, 7, 127)
__FLAGSWEEP_IEEE_LIMITS(c10::Float8_e5m2, 2, 15)
__FLAGSWEEP_LIMITS(c10::Float8_e4m3fn, 3, 7, false, )
}

namespace at { using namespace c10; }
namespace torch { using namespace at; }
namespace torch { namespace headeronly { using c10::Half; using c10::BFloat16; } }
#include <ATen/core/TensorAccessor.h>
)";

constexpr std::string_view wider_types = R"(
#include <c10/util/Half.h>
namespace at {
template <class _T> struct OpMathType { using type = _T; };
template <> struct OpMathType<Half> { using type = float; };
template <> struct OpMathType<BFloat16> { using type = float; };
template <> struct OpMathType<Float8_e4m3fn> { using type = float; };
template <> struct OpMathType<Float8_e5m2> { using type = float; };
template <class _T> using opmath_type = typename OpMathType<_T>::type;

template <class _T, bool __on_gpu> struct AccumulateType { using type = opmath_type<_T>; };
template <> struct AccumulateType<float, false> { using type = double; };
template <> struct AccumulateType<__half, true> { using type = float; };
#define __FLAGSWEEP_SUM_IN_64_BITS(T) template <bool __on_gpu> struct AccumulateType<T, __on_gpu> { using type = int64_t; };
__FLAGSWEEP_SUM_IN_64_BITS(char) __FLAGSWEEP_SUM_IN_64_BITS(int8_t) __FLAGSWEEP_SUM_IN_64_BITS(uint8_t)
__FLAGSWEEP_SUM_IN_64_BITS(int16_t) __FLAGSWEEP_SUM_IN_64_BITS(int32_t)
template <class _T, bool __on_gpu> using acc_type = typename AccumulateType<_T, __on_gpu>::type;
}
)";

/// The layout is PyTorch's: the data, the sizes, and the strides in elements.
constexpr std::string_view accessors = R"(
namespace at {
template <class _T> struct DefaultPtrTraits { using PtrType = _T*; };
template <class _T> struct RestrictPtrTraits { using PtrType = _T* __restrict__; };

#define __FLAGSWEEP_ACCESSOR(Name) \
    template <class _T, size_t _N, template <class> class _Traits = DefaultPtrTraits, class _Index = int64_t> struct Name
#define __FLAGSWEEP_ACCESS \
    __device__ _Index size(_Index __axis) const { return sizes_[__axis]; } \
    __device__ _Index stride(_Index __axis) const { return strides_[__axis]; } \
    __device__ _T* data() const { return data_; } \
    __device__ decltype(auto) operator[](_Index __i) const { \
        if constexpr (_N == 1) return data_[strides_[0] * __i]; \
        else return TensorAccessor<_T, _N - 1, _Traits, _Index>{data_ + strides_[0] * __i, sizes_ + 1, strides_ + 1}; \
    }
__FLAGSWEEP_ACCESSOR(TensorAccessor) {
    typename _Traits<_T>::PtrType data_;
    const _Index* sizes_;
    const _Index* strides_;
    __device__ TensorAccessor(_T* __data, const _Index* __sizes, const _Index* __strides)
        : data_(__data), sizes_(__sizes), strides_(__strides) {}
    __FLAGSWEEP_ACCESS
};
__FLAGSWEEP_ACCESSOR(GenericPackedTensorAccessor) {
    typename _Traits<_T>::PtrType data_;
    _Index sizes_[_N];
    _Index strides_[_N];
    __FLAGSWEEP_ACCESS
};
template <class _T, size_t _N, template <class> class _Traits = DefaultPtrTraits, class _Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<_T, _N, _Traits, _Index>;
template <class _T, size_t _N, template <class> class _Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<_T, _N, _Traits, int32_t>;
template <class _T, size_t _N, template <class> class _Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<_T, _N, _Traits, int64_t>;
}
)";

/// Only so that the overloads for it can be declared.
constexpr std::string_view complex_numbers = R"(
namespace c10 { template <class> struct complex; }
namespace torch { namespace headeronly { using c10::complex; } }
)";

constexpr std::string_view atomics = R"(
#include <c10/util/Half.h>
inline __device__ at::Half atomicAdd(at::Half* __sum, at::Half __term) {
    return atomicAdd(reinterpret_cast<__half*>(__sum), __ushort_as_half(__term.x));
}
inline __device__ at::BFloat16 atomicAdd(at::BFloat16* __sum, at::BFloat16 __term) {
    return atomicAdd(reinterpret_cast<__nv_bfloat16*>(__sum), __ushort_as_bfloat16(__term.x));
}
inline __device__ void atomicAdd(int64_t* __sum, int64_t __term) {
    atomicAdd(reinterpret_cast<unsigned long long*>(__sum), static_cast<unsigned long long>(__term));
}
template <class _T> struct __flagsweep_same { using type = _T; };
template <class _T> __device__ auto gpuAtomicAdd(_T* __sum, typename __flagsweep_same<_T>::type __term) {
    return atomicAdd(__sum, __term);
}
template <class _T> __device__ void gpuAtomicAddNoReturn(_T* __sum, typename __flagsweep_same<_T>::type __term) {
    atomicAdd(__sum, __term);
}
)";

constexpr std::string_view warp_functions = R"(
#include <c10/util/Half.h>
inline __device__ unsigned ACTIVE_MASK() { return __activemask(); }
inline __device__ void WARP_SYNC(unsigned __mask = ~0U) { __syncwarp(__mask); }
inline __device__ unsigned WARP_BALLOT(int __vote, unsigned __mask = ~0U) { return __ballot_sync(__mask, __vote); }
template <class _T> __device__ _T __flagsweep_shuffled(_T __value) { return __value; }
inline __device__ __half __flagsweep_shuffled(at::Half __value) { return __value; }
#define __FLAGSWEEP_SHUFFLE(name, intrinsic) \
    template <class _T> __device__ _T name(_T __value, int __lane, int __width = 32, unsigned __mask = ~0U) { \
        return intrinsic(__mask, __flagsweep_shuffled(__value), __lane, __width); \
    }
__FLAGSWEEP_SHUFFLE(WARP_SHFL, __shfl_sync) __FLAGSWEEP_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync)
__FLAGSWEEP_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync) __FLAGSWEEP_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)
)";

constexpr std::string_view kernel_loop = R"(
#include <c10/util/Half.h>
namespace at { namespace cuda { namespace detail { constexpr int CUDA_NUM_THREADS = 1024; } } }
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index) \
    int64_t __flagsweep_at = threadIdx.x + int64_t(blockDim.x) * blockIdx.x; \
    for (Index i = __flagsweep_at; __flagsweep_at < (n); i = __flagsweep_at += gridDim.x * blockDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)
)";

constexpr std::string_view rounding_up = R"(
#include <c10/util/Half.h>
namespace at {
template <class _T> __device__ _T ceil_div(_T __size, _T __step) { return (__size + __step - 1) / __step; }
template <class _T> __device__ _T round_up(_T __size, _T __step) { return __step * at::ceil_div(__size, __step); }
}
)";

constexpr std::string_view elementwise_tools = R"(
#include <ATen/ceil_div.h>
#include <ATen/cuda/Atomic.cuh>
)";

}  // namespace

const std::vector<PytorchStandIn>& pytorch_stand_ins() {
    static const std::vector<PytorchStandIn> all{
        {"accessors.h", "ATen/core/TensorAccessor. torch/headeronly/core/TensorAccessor.", accessors, true},
        {"complex.h", "c10/util/complex torch/headeronly/util/complex", complex_numbers, true},
        {"wider_types.h", "ATen/AccumulateType. ATen/OpMathType.", wider_types},
        {"atomics.h", "ATen/cuda/Atomic. THC/THCAtomics.", atomics},
        {"warps.h", "ATen/cuda/DeviceUtils. THC/THCDeviceUtils.", warp_functions},
        {"loop.h", "ATen/cuda/detail/KernelUtils.", kernel_loop},
        {"ceil_div.h", "ATen/ceil_div.", rounding_up},
        {"apply.h", "ATen/cuda/CUDAApplyUtils.", elementwise_tools},
        {"types.h", "", float_types}};
    return all;
}

}  // namespace flagsweep

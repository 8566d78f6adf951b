#include "backend/emulator/hopper/approximate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "backend/emulator/hopper/special_unit.hpp"
#include "model/small_floats.hpp"

// Each function follows the machine code that ptxas writes for its instruction. The unit knows no
// subnormals, so the forms without .ftz scale them into its range and scale the result back.
namespace flagsweep::hopper {
namespace {

constexpr float smallest_normal = 0x1p-126F;
/// Above this a reciprocal is subnormal.
constexpr float largest_divisor = 0x1p126F;
constexpr std::uint16_t half_nan = 0x7fff;

float on_unit(std::uint32_t (*function)(std::uint32_t), float x) {
    return std::bit_cast<float>(function(std::bit_cast<std::uint32_t>(x)));
}

bool is_below_normal(float x) { return std::fabs(x) < smallest_normal; }

float flush_subnormal(float x) { return is_below_normal(x) ? std::copysign(0.0F, x) : x; }

/// The device flushes what is still below normal when rounded to a full 24 bits.
float flushing_product(float a, float b) {
    constexpr double rounds_to_normal = 0x1p-126 - 0x1p-151;
    const double exact = double{flush_subnormal(a)} * flush_subnormal(b);
    return static_cast<float>(std::fabs(exact) < rounds_to_normal ? std::copysign(0.0, exact) : exact);
}

float device_product(float a, float b, bool ftz = false) {
    const float product = ftz ? flushing_product(a, b) : a * b;
    return std::isnan(product) ? std::bit_cast<float>(unit::nan) : product;
}

double on_upper_word(std::uint32_t (*function)(std::uint32_t), double x) {
    const auto upper = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(x) >> 32);
    return std::bit_cast<double>(std::uint64_t{function(upper)} << 32);
}

/// With y the seed and e = 1 - x y^2, the series 1/sqrt(x) = y (1 + e/2 + 3 e^2/8 + ...).
double refined_rsqrt(double x) {
    const double seed = on_upper_word(unit::rsqrt_upper_word, x);
    const double error = std::fma(x, -(seed * seed), 1.0);
    return std::fma(std::fma(error, 0.375, 0.5), seed * error, seed);
}

std::uint16_t truncate_to_f16(float x) {
    if (std::isnan(x)) return half_nan;
    const auto bits = std::bit_cast<std::uint32_t>(x);
    const std::uint32_t sign = bits >> 16 & 0x8000;
    const float magnitude = std::fabs(x);
    if (magnitude >= 0x1p16F) return static_cast<std::uint16_t>(sign | 0x7c00);
    if (magnitude < 0x1p-14F) {
        return static_cast<std::uint16_t>(sign | static_cast<std::uint32_t>(magnitude * 0x1p24F));
    }
    return static_cast<std::uint16_t>(sign | (std::bit_cast<std::uint32_t>(magnitude * 0x1p-112F) >> 13));
}

std::uint16_t truncate_to_bf16(float x) {
    return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(x) >> 16);
}

}  // namespace

float rcp_approx(float x, bool ftz) {
    if (ftz) return on_unit(unit::rcp, x);
    const float scale = std::fabs(x) > largest_divisor ? 0.25F : is_below_normal(x) ? 0x1p24F : 1.0F;
    return device_product(on_unit(unit::rcp, x * scale), scale);
}

float rsqrt_approx(float x, bool ftz) {
    if (ftz || !is_below_normal(x)) return on_unit(unit::rsqrt, x);
    return device_product(on_unit(unit::rsqrt, x * 0x1p24F), 0x1p12F);
}

float sqrt_approx(float x, bool ftz) {
    if (ftz || !is_below_normal(x)) return on_unit(unit::sqrt, x);
    return device_product(on_unit(unit::sqrt, x * 0x1p24F), 0x1p-12F);
}

float ex2_approx(float x, bool ftz) {
    if (ftz || !(x < -126.0F)) return on_unit(unit::ex2, x);
    const float root = on_unit(unit::ex2, x * 0.5F);
    return root * root;
}

float lg2_approx(float x, bool ftz) {
    if (ftz || !is_below_normal(x)) return on_unit(unit::lg2, x);
    const float scaled = on_unit(unit::lg2, x * 0x1p24F);
    return std::isnan(scaled) ? scaled : scaled - 24.0F;
}

float sin_approx(float x, bool /*ftz*/) { return on_unit(unit::sin, x); }
float cos_approx(float x, bool /*ftz*/) { return on_unit(unit::cos, x); }
float tanh_approx(float x) { return on_unit(unit::tanh, x); }

float div_approx(float dividend, float divisor, bool ftz) {
    if (!ftz && is_below_normal(divisor)) {
        dividend *= 0x1p24F;
        divisor *= 0x1p24F;
    }
    return device_product(dividend, on_unit(unit::rcp, divisor), ftz);
}

float div_full(float dividend, float divisor, bool ftz) {
    if (std::fabs(divisor) > largest_divisor) {
        dividend = device_product(dividend, 0.25F, ftz);
        divisor *= 0.25F;
    }
    return div_approx(dividend, divisor, ftz);
}

double rcp_approx_ftz_f64(double x) { return on_upper_word(unit::rcp_upper_word, x); }

double rsqrt_approx_f64(double x, bool ftz) {
    constexpr std::uint64_t quiet_bit = std::uint64_t{1} << 51;
    constexpr std::uint64_t invalid = 0xfff8000000000000;
    if (ftz) return on_upper_word(unit::rsqrt_upper_word, x);
    if (x == 0) return std::copysign(std::numeric_limits<double>::infinity(), x);
    if (std::isnan(x)) return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) | quiet_bit);
    if (x < 0) return std::bit_cast<double>(invalid);
    if (std::isinf(x)) return 0;
    return std::isnormal(x) ? refined_rsqrt(x) : refined_rsqrt(x * 0x1p54) * 0x1p27;
}

std::uint16_t ex2_approx_f16(std::uint16_t x) { return truncate_to_f16(ex2_approx(f16_to_float(x), true)); }
std::uint16_t tanh_approx_f16(std::uint16_t x) { return truncate_to_f16(tanh_approx(f16_to_float(x))); }
std::uint16_t tanh_approx_bf16(std::uint16_t x) { return truncate_to_bf16(tanh_approx(bf16_to_float(x))); }
std::uint16_t ex2_approx_ftz_bf16(std::uint16_t x) {
    return truncate_to_bf16(ex2_approx(bf16_to_float(x), true));
}

bool is_modelled_exactly(std::string_view opcode) {
    constexpr std::array<std::string_view, 9> modelled = {"rcp", "rsqrt", "sqrt", "ex2", "lg2",
                                                          "sin", "cos",   "tanh", "div"};
    if (opcode.find(".approx") == std::string_view::npos) return true;
    return std::find(modelled.begin(), modelled.end(), opcode.substr(0, opcode.find('.'))) != modelled.end();
}

}  // namespace flagsweep::hopper

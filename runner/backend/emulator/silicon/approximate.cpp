#include "backend/emulator/silicon/approximate.hpp"

#include <cmath>

#include "model/small_floats.hpp"

// Until the coefficients are fitted these are the host's functions, and are reported as inexact.
namespace flagsweep::silicon {

float rcp_approx(float x, bool /*ftz*/) { return 1 / x; }
float rsqrt_approx(float x, bool /*ftz*/) { return 1 / std::sqrt(x); }
float sqrt_approx(float x, bool /*ftz*/) { return std::sqrt(x); }
float ex2_approx(float x, bool /*ftz*/) { return std::exp2(x); }
float lg2_approx(float x, bool /*ftz*/) { return std::log2(x); }
float sin_approx(float x, bool /*ftz*/) { return std::sin(x); }
float cos_approx(float x, bool /*ftz*/) { return std::cos(x); }
float tanh_approx(float x) { return std::tanh(x); }
float div_approx(float dividend, float divisor, bool /*ftz*/) { return dividend / divisor; }
float div_full(float dividend, float divisor, bool /*ftz*/) { return dividend / divisor; }
double rcp_approx_ftz_f64(double x) { return 1 / x; }
double rsqrt_approx_f64(double x, bool /*ftz*/) { return 1 / std::sqrt(x); }
std::uint16_t ex2_approx_f16(std::uint16_t x) { return round_to_f16(std::exp2(f16_to_float(x))); }
std::uint16_t ex2_approx_ftz_bf16(std::uint16_t x) { return round_to_bf16(std::exp2(bf16_to_float(x))); }
std::uint16_t tanh_approx_f16(std::uint16_t x) { return round_to_f16(std::tanh(f16_to_float(x))); }
std::uint16_t tanh_approx_bf16(std::uint16_t x) { return round_to_bf16(std::tanh(bf16_to_float(x))); }

bool is_modelled_exactly(std::string_view opcode) {
    return opcode.find(".approx") == std::string_view::npos && !opcode.starts_with("div.full");
}

}  // namespace flagsweep::silicon

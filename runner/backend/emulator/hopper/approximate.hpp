#pragma once

#include <cstdint>
#include <string_view>

/// PTX's approximate instructions, bit for bit as an H100 computes them, NaNs included. Each function is
/// named after its instruction; `ftz` says whether that carries `.ftz`. The host must round to nearest.
namespace flagsweep::hopper {

float rcp_approx(float x, bool ftz);
float rsqrt_approx(float x, bool ftz);
float sqrt_approx(float x, bool ftz);
float ex2_approx(float x, bool ftz);
float lg2_approx(float x, bool ftz);
float sin_approx(float x, bool ftz);
float cos_approx(float x, bool ftz);
float tanh_approx(float x);

float div_approx(float dividend, float divisor, bool ftz);
float div_full(float dividend, float divisor, bool ftz);

double rcp_approx_ftz_f64(double x);
double rsqrt_approx_f64(double x, bool ftz);

/// The `x2` forms apply these to each half.
std::uint16_t ex2_approx_f16(std::uint16_t x);
std::uint16_t ex2_approx_ftz_bf16(std::uint16_t x);
std::uint16_t tanh_approx_f16(std::uint16_t x);
std::uint16_t tanh_approx_bf16(std::uint16_t x);

/// Takes a whole opcode, such as "tanh.approx.f16x2". False where the function above is only close to
/// the device's; true for instructions that are not approximate.
bool is_modelled_exactly(std::string_view opcode);

}  // namespace flagsweep::hopper

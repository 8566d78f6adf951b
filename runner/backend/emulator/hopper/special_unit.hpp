#pragma once

#include <cstdint>

/// The machine's special function instructions (MUFU in a disassembly), from bits to bits. All but tanh
/// read a subnormal argument as zero and flush a subnormal result.
namespace flagsweep::hopper::unit {

/// The only NaN that the device's f32 arithmetic produces.
constexpr std::uint32_t nan = 0x7fffffff;

std::uint32_t rcp(std::uint32_t x);
std::uint32_t rsqrt(std::uint32_t x);
std::uint32_t sqrt(std::uint32_t x);
std::uint32_t ex2(std::uint32_t x);
std::uint32_t lg2(std::uint32_t x);
std::uint32_t sin(std::uint32_t x);
std::uint32_t cos(std::uint32_t x);
std::uint32_t tanh(std::uint32_t x);

/// From the upper word of an f64 to the upper word of the result.
std::uint32_t rcp_upper_word(std::uint32_t x);
std::uint32_t rsqrt_upper_word(std::uint32_t x);

}  // namespace flagsweep::hopper::unit

#pragma once

#include <array>
#include <cstdint>

/// The quadratic interpolator behind every approximate instruction (Oberman and Siu, "A High-Performance
/// Area-Efficient Multifunction Interpolator", 2005). The top bits of an argument choose a segment, and
/// the bits after them, aligned to 17 places, are its offset within that segment.
namespace flagsweep::hopper {

constexpr int offset_bits = 17;
/// A segment's sum is the function's value with this many binary places.
constexpr int sum_places = 40;
/// The logarithm keeps only this many of them.
constexpr int lg2_places = 36;

struct Segment {
    std::int64_t constant = 0;
    std::int32_t linear = 0;
    std::int32_t quadratic = 0;
};

/// About offset^2 / 2^19: the squarer drops the low end of each partial product.
std::int64_t truncated_square(std::uint32_t offset);
/// Of every offset.
const std::uint16_t* truncated_squares();

inline std::int64_t segment_sum(const Segment& segment, std::uint32_t offset) {
    return segment.constant + std::int64_t{segment.linear} * offset +
           segment.quadratic * truncated_square(offset);
}

struct TablePosition {
    std::uint32_t segment = 0;
    std::uint32_t offset = 0;
};

// Where each function looks up an f32, given as its bits.

/// 128 segments over [1, 2).
TablePosition rcp_position(std::uint32_t bits);
/// 64 segments over [1, 2), then 64 over [2, 4).
TablePosition root_position(std::uint32_t bits);
/// 64 segments over the 23 low bits: a significand for lg2, a fraction for ex2 and sin.
TablePosition fraction_position(std::uint32_t bits);
/// For magnitudes in [2^tanh_first_exponent, 2^tanh_end_exponent), with 1 to 16 segments a binade.
TablePosition tanh_position(std::uint32_t bits);
constexpr int tanh_first_exponent = -8;
constexpr int tanh_end_exponent = 3;

/// |radians| in quarter turns with 23 binary places, modulo a whole turn.
std::uint32_t quarter_turns(float radians);
/// Odd quadrants run through the sine's table backwards.
TablePosition sine_position(std::uint32_t quarter_turns);

extern const std::array<Segment, 128> rcp_segments;
extern const std::array<Segment, 128> rsqrt_segments;
extern const std::array<Segment, 128> sqrt_segments;
extern const std::array<Segment, 64> ex2_segments;
extern const std::array<Segment, 64> lg2_segments;
extern const std::array<Segment, 64> sin_segments;
extern const std::array<Segment, 51> tanh_segments;

}  // namespace flagsweep::hopper

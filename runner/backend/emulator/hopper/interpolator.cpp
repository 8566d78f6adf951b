#include "backend/emulator/hopper/interpolator.hpp"

#include <bit>
#include <cmath>
#include <vector>

namespace flagsweep::hopper {
namespace {

constexpr std::uint32_t offset_mask = (1U << offset_bits) - 1;

std::vector<std::uint16_t> tabulate_squares() {
    std::vector<std::uint16_t> squares(offset_mask + 1);
    for (std::uint32_t offset = 0; offset <= offset_mask; ++offset) {
        std::uint32_t sum = 0;
        for (int bit = 0; bit < offset_bits; ++bit) {
            sum += (offset >> bit & 1) * (offset >> (offset_bits + 1 - bit));
        }
        squares[offset] = static_cast<std::uint16_t>(sum / 2);
    }
    return squares;
}

/// Splits a significand whose top `index_bits` choose the segment.
TablePosition split_significand(std::uint32_t bits, int index_bits) {
    const std::uint32_t aligned = bits << 9;
    return {.segment = (bits & 0x7fffffU) >> (23 - index_bits),
            .offset = aligned << index_bits >> (32 - offset_bits)};
}

}  // namespace

const std::uint16_t* truncated_squares() {
    static const std::vector<std::uint16_t> squares = tabulate_squares();
    return squares.data();
}

std::int64_t truncated_square(std::uint32_t offset) { return truncated_squares()[offset]; }

TablePosition rcp_position(std::uint32_t bits) { return split_significand(bits, 7); }

TablePosition fraction_position(std::uint32_t bits) { return split_significand(bits, 6); }

TablePosition root_position(std::uint32_t bits) {
    TablePosition position = split_significand(bits, 6);
    const bool odd_exponent = (bits >> 23 & 1) == 0;  // the bias is odd
    if (odd_exponent) position.segment += 64;
    return position;
}

TablePosition tanh_position(std::uint32_t bits) {
    constexpr std::array<int, tanh_end_exponent - tanh_first_exponent> index_bits = {0, 0, 0, 1, 1, 2,
                                                                                     2, 2, 3, 4, 3};
    const int binade = static_cast<int>(bits >> 23 & 0xff) - 127 - tanh_first_exponent;
    TablePosition position = split_significand(bits, index_bits[binade]);
    for (int below = 0; below < binade; ++below) position.segment += 1U << index_bits[below];
    return position;
}

std::uint32_t quarter_turns(float radians) {
    // The device multiplies in f32, rounding toward zero. In f64 the product is exact, so cut it there.
    constexpr double turns_per_radian = 0x1.45f306p-3;
    constexpr std::uint64_t f32_precision = ~std::uint64_t{0} << 29;
    const double exact = std::fabs(double{radians}) * turns_per_radian;
    const double turns = std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & f32_precision);
    if (!(turns < 0x1p24)) return 0;
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(turns * 0x1p25) & 0x1ffffff);
}

TablePosition sine_position(std::uint32_t quarter_turns) {
    const bool odd_quadrant = (quarter_turns >> 23 & 1) != 0;
    return fraction_position(odd_quadrant ? ~quarter_turns : quarter_turns);
}

}  // namespace flagsweep::hopper

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emulator/hopper/interpolator.hpp"

namespace flagsweep::hopper {

/// At this offset the segment's sum lies in [low, high].
struct Observation {
    std::uint32_t offset = 0;
    std::int64_t low = 0;
    std::int64_t high = 0;
};

/// Coefficients that agree with every observation. Throws std::runtime_error if there are none.
Segment fit_segment(std::span<const Observation> observations);

/// Gives a device's results for an f32 instruction, all as bits.
using Measure =
    std::function<std::vector<std::uint32_t>(std::string_view opcode, std::span<const std::uint32_t>)>;

/// Fits every table to what `measure` gives, and returns the text of coefficients.cpp.
std::string fit_coefficients_file(const Measure& measure);

}  // namespace flagsweep::hopper

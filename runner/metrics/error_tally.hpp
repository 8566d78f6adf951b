#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "model/element_type.hpp"
#include "model/error_statistics.hpp"
#include "model/tolerance.hpp"

namespace flagsweep {

/// A run of output elements beside their references. An element's error is |(value - high) - low|.
struct PairBlock {
    static constexpr std::size_t capacity = 512;

    std::size_t first = 0;  // flat index of the first pair
    std::size_t count = 0;
    std::array<double, capacity> value;
    std::array<double, capacity> high;
    std::array<double, capacity> low{};  // zeros, unless a side has more digits than a double
};

/// The largest of some measure, and the first element with it; from tally_block, only the start of its block.
struct Largest {
    long double value = -1;  // below every error, so that the first finite pair is the largest so far
    std::size_t index = 0;

    void take(const Largest& later) {
        if (later.value > value) *this = later;
    }
};

/// What the error columns are made from. A long double's exponent holds the square of any double.
struct ErrorTally {
    std::uint64_t finite_pairs = 0;
    std::uint64_t nonfinite_mismatches = 0;
    std::uint64_t beyond_tolerance = 0;
    long double error_squares = 0;
    long double reference_squares = 0;
    long double ulp_sum = 0;
    Largest max_abs, max_rel, max_ulp, max_share;
    Largest mismatch;  // 1 where NaN or infinity disagree
    std::array<std::uint64_t, ulp_bins> ulp_histogram{};

    void append(const ErrorTally& later);
};

/// The definitions, one element at a time.
ErrorTally tally_elements(const PairBlock& block, ElementType type, const ElementTolerance& tolerance);

/// The same in vector instructions, where the block's numbers allow it.
ErrorTally tally_block(const PairBlock& block, ElementType type, const ElementTolerance& tolerance);

}  // namespace flagsweep

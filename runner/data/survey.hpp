#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "data/array.hpp"

namespace flagsweep {

/// What kinds of number an array holds.
struct Survey {
    double lowest = HUGE_VAL;  // of the finite elements
    double highest = -HUGE_VAL;
    std::uint64_t subnormals = 0;
    std::uint64_t nonfinite = 0;
    bool has_nan = false;
};

Survey survey_of(const Array& array);

/// "[-1, 1] with 3 subnormals"
std::string to_string(const Survey& survey);

}  // namespace flagsweep

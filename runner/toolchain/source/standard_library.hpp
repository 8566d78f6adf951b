#pragma once

#include <string>

#include "toolchain/source/selection.hpp"

namespace flagsweep {

struct Prelude {
    std::string includes;
    std::string declarations;
};

/// Gives the selected code the part of the C and C++ libraries that it names, as nvcc would have:
/// replaces the standard macros in its tokens, and returns what to put before them.
Prelude supply_standard_library(const Unit& unit, Selection& selection);

/// The functions of C's and CUDA's math libraries that come in both precisions, by their `double` names.
inline constexpr std::string_view unary_math_functions =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 "
    "log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc";
inline constexpr std::string_view binary_math_functions =
    "atan2 copysign fdim fmax fmin fmod hypot pow remainder";

}  // namespace flagsweep

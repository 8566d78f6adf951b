#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/source/tokens.hpp"

namespace flagsweep {

/// What the math flags may act on in some code.
struct FlagReach {
    bool division = false;
    bool square_root = false;
    bool intrinsics = false;  // calls that -use_fast_math replaces

    FlagReach& operator|=(const FlagReach& other);
};

/// An upper bound on divisions and roots, if the code includes no header.
FlagReach reach_in_source(TokenSpan tokens);

/// The f32 divisions and roots that are left. Others may have been folded, so their absence proves nothing.
FlagReach reach_in_ptx(std::string_view ptx);

/// Whether code that includes no header has no name that NVRTC's --minimal leaves undeclared.
bool fits_minimal_mode(TokenSpan tokens);

/// Whether options are all of a kind whose effect the shortcuts allow for.
bool permit_shortcuts(const std::vector<std::string>& options);

/// Functions of the math library that neither --prec-div nor --prec-sqrt changes, by their f64 names.
inline constexpr std::string_view functions_free_of_division =
    "ceil copysign cos exp exp10 exp2 fabs floor fma fmax fmin log log10 log2 rint round sin sincos trunc";

}  // namespace flagsweep

#pragma once

#include <string>
#include <vector>

#include "toolchain/source/selection.hpp"

namespace flagsweep {

/// A call that -use_fast_math replaces with an intrinsic, if its arguments are f32.
struct MathCall {
    SourcePosition position;
    std::string name;       // as written: `exp`
    std::string intrinsic;  // `__expf`
};

/// The intrinsic for a function's name in either precision; empty if there is none.
std::string intrinsic_for(const std::string& name);

/// The calls in the code that the request's entries reach. Throws VariantFailure.
std::vector<MathCall> find_math_calls(const CompileRequest& request);

/// Replaces the calls on `lines` as -use_fast_math would. Returns the declarations to put before the code.
std::string use_fast_calls(const Unit& unit, Selection& selection, const std::vector<SourcePosition>& lines);

}  // namespace flagsweep

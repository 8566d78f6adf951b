#pragma once

#include "toolchain/compiler.hpp"
#include "toolchain/source/tokens.hpp"

/// The math library is inlined as bit tricks, which mean nothing in another precision. For tracing, each call
/// is followed by an instruction that only the emulator knows: `flagsweep.exp.f32 d, result, x`.
namespace flagsweep {

/// Sends the calls through wrappers, and returns those. They begin with a line marker of their own.
std::string mark_calls(Tokens& tokens);

/// The marks are compiled as comments, since nvcc has ptxas check the PTX.
std::string with_marks_uncovered(const std::string& ptx);

/// False if `mark_calls` would surely change nothing that comes from this option, or from these files.
bool may_name_math_function(const std::string& text);
bool may_call_math_library(const SourceSnapshot& source);

}  // namespace flagsweep

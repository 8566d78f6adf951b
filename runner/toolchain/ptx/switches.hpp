#pragma once

#include "toolchain/fast_calls.hpp"

namespace flagsweep {

// Given PTX cannot be compiled again with some calls made fast. So its maker may compute both results of a
// call, and choose between them by a line such as
//     mov.b32 %r1, 0; // flagsweep switch: math.exp libdevice.fast_expf 12 /home/me/kernel.py

std::vector<MathCall> switched_calls(const std::string& ptx);

/// With 1 for 0 in the switches of those lines.
std::string with_switches_on(const std::string& ptx, const std::vector<SourcePosition>& lines);

}  // namespace flagsweep

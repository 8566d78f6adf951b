#pragma once

#include <string>
#include <vector>

#include "base/errors.hpp"
#include "ptx/module.hpp"

namespace flagsweep::ptx {

/// Whether the first operand is written.
bool has_destination(const Instruction& instruction);

/// With repeats. The reads include the guard and the registers inside addresses.
std::vector<RegisterId> registers_read(const Instruction& instruction);
std::vector<RegisterId> registers_written(const Instruction& instruction);

/// The place itself, then each call site that it was inlined at. Empty for location -1.
std::vector<SourcePosition> inline_stack(const Module& module, int location);

/// The innermost of them that is in none of CUDA's own headers. Empty where no line is known.
SourcePosition users_line(const Module& module, int location);

/// "kernel.cu:12", or "helper.cuh:3, inlined at kernel.cu:12". Empty where no line is known.
std::string describe_location(const Module& module, int location);

/// As PTX, without the semicolon.
std::string to_string(const Function& function, const Instruction& instruction);

/// The labels that a `bra` or `brx` can go to.
std::vector<std::string> branch_labels(const Function& function, const Instruction& instruction);

/// Whether the path is that of one of PyTorch's headers, or of a stand-in for one.
bool is_pytorchs_file(std::string_view path);

}  // namespace flagsweep::ptx

#pragma once

#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace flagsweep::ptx {

/// Whether the next token starts a variable's declaration.
bool at_variable(const Lexer& lexer);

/// `.param .align 8 .b8 name[24]`, with nothing after it.
Variable parse_parameter(Lexer& lexer);

/// `.global .u32 a = 5, b[2];`
std::vector<Variable> parse_variables(Lexer& lexer);

}  // namespace flagsweep::ptx

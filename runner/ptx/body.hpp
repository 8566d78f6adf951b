#pragma once

#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace flagsweep::ptx {

/// Reads from a function's `{` to its `}`, and appends its `.loc` directives to `locations`.
void parse_body(Lexer& lexer, Function& function, std::vector<Location>& locations);

}  // namespace flagsweep::ptx

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace flagsweep {

/// One error in NVRTC's log.
struct CompilerError {
    SourcePosition position;  // empty for an error of the options or of ptxas
    std::string message;
    /// For an error inside a template: the lines that instantiated it, innermost first.
    std::vector<SourcePosition> instantiated_at;
};

/// The errors of a failed compilation, in order. Never empty.
std::vector<CompilerError> parse_errors(std::string_view log);

/// `file:line: message`
std::string one_line(const CompilerError& error);

/// The file in which NVRTC places errors of name expressions.
inline constexpr std::string_view name_expression_file = "__nv_name_map";

}  // namespace flagsweep

#include "toolchain/diagnostics.hpp"

#include <cstdlib>
#include <optional>

#include "base/text.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// Reads `file(12): error: text`, also with `error #20-D` and `catastrophic error`.
std::optional<CompilerError> located_error(const std::string& line) {
    for (const std::string_view mark :
         {"): error", "): catastrophic error", "): internal error", "): Error"}) {
        const std::size_t close = line.find(mark);
        const std::size_t open = line.rfind('(', close);
        if (close == std::string::npos || open == std::string::npos) continue;
        const std::size_t colon = line.find(": ", close + mark.size());
        if (colon == std::string::npos) continue;
        return CompilerError{{line.substr(0, open), std::atoi(&line[open + 1])}, line.substr(colon + 2)};
    }
    return std::nullopt;
}

/// Reads `ptxas fatal   : text`, `nvrtc: error: text` and their like.
std::optional<CompilerError> tool_error(const std::string& line) {
    if (line.find("): warning") != std::string::npos) return std::nullopt;  // whatever the file is called
    for (const std::string_view mark : {"error", "fatal", "Error"}) {
        const std::size_t at = line.find(mark);
        const std::size_t colon = line.find(": ", at);
        if (colon == std::string::npos || line.find("warning") < at) continue;
        return CompilerError{{}, (line.starts_with("ptxas") ? "ptxas: " : "") + line.substr(colon + 2)};
    }
    return std::nullopt;
}

/// Reads `instantiation of "..." at line 12 of file`.
std::optional<SourcePosition> instantiation_site(const std::string& line) {
    constexpr std::string_view mark = " at line ";
    const std::size_t at = line.rfind(mark);
    const std::size_t of = line.find(" of ", at);
    if (of == std::string::npos || line.find("instantiation of") == std::string::npos) return std::nullopt;
    return SourcePosition{std::string(trim(line.substr(of + 4))), std::atoi(&line[at + mark.size()])};
}

}  // namespace

std::vector<CompilerError> parse_errors(std::string_view log) {
    std::vector<CompilerError> errors;
    bool inside_error = false;
    for (const auto& line : split_at(log, "\n")) {
        if (line.starts_with(' ')) {
            const auto site = inside_error ? instantiation_site(line) : std::nullopt;
            if (site) errors.back().instantiated_at.push_back(*site);
            continue;
        }
        auto error = located_error(line);
        if (!error) error = tool_error(line);
        inside_error = error.has_value();
        if (error) errors.push_back(*error);
    }
    if (errors.empty()) errors.push_back({{}, join(split_at(log, "\n"), " ")});
    return errors;
}

std::string one_line(const CompilerError& error) {
    const std::string message(trim(error.message));
    return error.position.file.empty() ? message : to_string(error.position) + ": " + message;
}

}  // namespace flagsweep

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/compiler.hpp"
#include "compile/source/tokens.hpp"

namespace flagsweep {

/// The operand of an `#include`.
struct HeaderName {
    std::string name;
    bool quoted = false;
};

/// Reads `"name"` or `<name>` from the start of `operand`.
std::optional<HeaderName> header_name(TokenSpan operand);

/// What a SourceSnapshot holds.
struct SourceFiles {
    std::string main;
    std::vector<std::string> include_dirs;
    std::map<std::string, std::string> texts;  // by path

    /// Puts the include folders of `options` before the snapshot's own.
    static SourceFiles unpack(const SourceSnapshot& snapshot, const std::vector<std::string>& options);

    /// The path of one of the user's headers, or nothing. One that no snapshot could foresee, such as a
    /// header named by a define, is read now.
    std::optional<std::string> find(const HeaderName& header, const std::string& includer);
};

}  // namespace flagsweep

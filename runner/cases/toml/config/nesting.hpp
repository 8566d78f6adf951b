#pragma once

#include <string>
#include <string_view>

namespace flagsweep {

/// Throws InputError where TOML text nests too deeply. toml++ recurses for each part of a dotted key, with
/// no limit of its own, so this must come first.
void refuse_deep_nesting(std::string_view text, const std::string& file);

}  // namespace flagsweep

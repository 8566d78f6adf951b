#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/source/files.hpp"

namespace flagsweep {

/// The operand of each `#include` in `text`, whatever conditions or comments surround it.
std::vector<HeaderName> includes_in(std::string_view text);

/// Whether `text` names a macro whose value the math flags set.
bool names_math_macro(std::string_view text);

/// Headers that NVRTC reads for itself, which no snapshot holds, and all that they may include.
struct OutsideHeaders {
    /// Of their content, wherever the toolkit is installed.
    Digest digest;
    bool name_math_macro = false;
};

/// Searches `include_dirs` and then the toolkit, as NVRTC does. A process reads the toolkit's files once.
OutsideHeaders scan_outside_headers(const std::vector<HeaderName>& headers,
                                    const std::vector<std::string>& include_dirs);

}  // namespace flagsweep

#pragma once

#include <string>
#include <string_view>

namespace flagsweep {

/// For commands that users paste: a POSIX shell reads it back as this one word.
std::string quoted_for_shell(std::string_view word);

}  // namespace flagsweep

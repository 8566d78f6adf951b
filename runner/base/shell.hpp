#pragma once

#include <string>
#include <string_view>

namespace flagsweep {

/// For commands that users paste: a POSIX shell reads it back as this one word.
std::string quoted_for_shell(std::string_view word);

/// The same, and no command takes it for an option.
std::string path_for_shell(const std::string& path);

}  // namespace flagsweep

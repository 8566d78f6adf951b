#include "base/shell.hpp"

namespace flagsweep {

std::string quoted_for_shell(std::string_view word) {
    if (!word.empty() && word.find_first_of(" \t\n\"'\\()<>|&;*?$`#![]{}~") == std::string_view::npos)
        return std::string(word);
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

std::string path_for_shell(const std::string& path) {
    return quoted_for_shell(path.starts_with('-') ? "./" + path : path);
}

}  // namespace flagsweep

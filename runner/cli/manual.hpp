#pragma once

#include <string>
#include <vector>

namespace flagsweep {

/// An option or a positional argument, as the command line's parser defines it.
struct ManualEntry {
    enum class Path { none, folder, config, any };

    std::vector<std::string> names;  // "-I", "--include-dir"; none for a positional argument
    std::string placeholder;         // "DIR"; empty for a switch
    std::string description;
    std::vector<std::string> choices;
    Path path = Path::none;
    bool required = false;
    bool repeatable = false;
};

/// The program, or one of its commands.
struct Manual {
    std::string name;
    std::string description;
    std::string footer;  // paragraphs: a heading with a colon, then indented lines
    std::vector<ManualEntry> positionals;
    std::vector<ManualEntry> options;
    std::vector<Manual> commands;
};

std::string man_page(const Manual& program);
std::string bash_completions(const Manual& program);
std::string zsh_completions(const Manual& program);
std::string fish_completions(const Manual& program);

}  // namespace flagsweep

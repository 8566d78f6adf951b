#include <fmt/format.h>

#include "cli/manual.hpp"

namespace flagsweep {
namespace {

using PathKind = ManualEntry::Path;

constexpr const char* bash_script = R"sh(# bash completion for flagsweep

_flagsweep_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$word"); }

_flagsweep_paths() {
    compopt -o filenames 2>/dev/null
    _flagsweep_offer "$@"
}

_flagsweep() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
    # bash splits --name=value into three words.
    [[ $word == = ]] && word=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    ((COMP_CWORD > 1)) || command=
    COMPREPLY=()
    case "$command $before $word" in
)sh";

std::string escape_each(const std::string& text, std::string_view special) {
    std::string escaped;
    for (const char letter : text) {
        if (special.find(letter) != std::string_view::npos) escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

std::string bash_action(const ManualEntry& entry) {
    switch (entry.path) {
        case PathKind::folder: return "_flagsweep_paths -d";
        case PathKind::config: return "_flagsweep_paths -d; _flagsweep_paths -f -X '!*.toml'";
        case PathKind::any: return "_flagsweep_paths -f";
        case PathKind::none: break;
    }
    return fmt::format("_flagsweep_offer -W '{}'", fmt::join(entry.choices, " "));
}

/// The cases for one command, or for the program where `name` is empty.
std::string bash_cases(const std::string& name, const Manual& command) {
    std::string cases;
    const auto add = [&](const std::string& pattern, const ManualEntry& entry) {
        cases += fmt::format("        '{} {}) {} ;;\n", name, pattern, bash_action(entry));
    };
    ManualEntry options;
    for (const ManualEntry& option : command.options) {
        for (const std::string& option_name : option.names) {
            options.choices.push_back(option_name);
            if (!option.placeholder.empty()) add(option_name + " '*", option);
        }
    }
    add("'*' -'*", options);
    ManualEntry operand = command.positionals.empty() ? ManualEntry{} : command.positionals.front();
    for (const Manual& inner : command.commands) operand.choices.push_back(inner.name);
    add("'*", operand);
    return cases;
}

std::string zsh_quoted(const std::string& text) {
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

std::string zsh_value(const ManualEntry& entry) {
    const std::string message = ":" + escape_each(entry.placeholder, ":") + ":";
    switch (entry.path) {
        case PathKind::folder: return message + "_files -/";
        case PathKind::config: return message + "_files -g \"*.toml\"";
        case PathKind::any: return message + "_files";
        case PathKind::none: break;
    }
    return message + (entry.choices.empty() ? " " : fmt::format("({})", fmt::join(entry.choices, " ")));
}

std::string zsh_arguments(const Manual& command) {
    std::string words;
    const auto add = [&](const std::string& word) { words += " \\\n        " + zsh_quoted(word); };
    for (const ManualEntry& option : command.options) {
        const bool has_value = !option.placeholder.empty();
        for (const std::string& name : option.names) {
            const char* joiner = name.starts_with("--") ? "=" : "+";
            add(fmt::format("{}{}{}[{}]{}", option.repeatable ? "*" : "", name, has_value ? joiner : "",
                            escape_each(option.description, "\\[]"), has_value ? zsh_value(option) : ""));
        }
    }
    for (const ManualEntry& positional : command.positionals)
        add((positional.repeatable ? "*" : "") + zsh_value(positional));
    return words;
}

std::string fish_quoted(const std::string& text) { return "'" + escape_each(text, "\\'") + "'"; }

std::string fish_value(const ManualEntry& entry) {
    switch (entry.path) {
        case PathKind::folder: return " -f -a '(__fish_complete_directories)'";
        case PathKind::config: return " -f -k -a '(__fish_complete_suffix .toml)'";
        case PathKind::any: return " -F";
        case PathKind::none: break;
    }
    return entry.choices.empty() ? " -f" : fmt::format(" -f -a '{}'", fmt::join(entry.choices, " "));
}

std::string fish_lines(const std::string& condition, const Manual& command) {
    const std::string start = "complete -c flagsweep -n " + fish_quoted(condition);
    std::string lines;
    for (const ManualEntry& option : command.options) {
        lines += start;
        for (const std::string& name : option.names)
            lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        if (!option.placeholder.empty()) lines += " -r" + fish_value(option);
        lines += " -d " + fish_quoted(option.description) + "\n";
    }
    if (!command.positionals.empty()) lines += start + fish_value(command.positionals.front()) + "\n";
    for (const Manual& inner : command.commands)
        lines += fmt::format("{} -a {} -d {}\n", start, inner.name, fish_quoted(inner.description));
    return lines;
}

}  // namespace

std::string bash_completions(const Manual& program) {
    std::string script = bash_script + bash_cases("", program);
    for (const Manual& command : program.commands) script += bash_cases(command.name, command);
    return script + "    esac\n}\n\ncomplete -F _flagsweep flagsweep\n";
}

std::string zsh_completions(const Manual& program) {
    std::string script = "#compdef flagsweep\n\nif ((CURRENT == 2)); then\n    local -a known=(\n";
    for (const Manual& command : program.commands)
        script += "        " + zsh_quoted(command.name + ":" + command.description) + "\n";
    script += "    )\n    _arguments" + zsh_arguments(program) +
              " \\\n        ':command:{_describe command known}'\n";
    script += "    return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in\n";
    for (const Manual& command : program.commands)
        script += fmt::format("    {}) _arguments{} ;;\n", command.name, zsh_arguments(command));
    return script + "esac\n";
}

std::string fish_completions(const Manual& program) {
    std::string script =
        "# fish completion for flagsweep\n\n"
        "function __flagsweep_command_is\n"
        "    set -l words (commandline -opc)\n"
        "    test \"$words[2]\" = \"$argv[1]\"\n"
        "end\n\n"
        "complete -c flagsweep -f\n" +
        fish_lines("__flagsweep_command_is", program);
    for (const Manual& command : program.commands)
        script += fish_lines("__flagsweep_command_is " + command.name, command);
    return script;
}

}  // namespace flagsweep

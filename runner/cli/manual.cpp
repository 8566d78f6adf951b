#include "cli/manual.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "base/version.hpp"

namespace flagsweep {
namespace {

constexpr const char* man_page_ending = R"(.SH ENVIRONMENT
.TP
.BR CUDA_PATH ", " CUDA_HOME
The CUDA Toolkit, conda environment or Python environment whose NVRTC is used.
.TP
.B XDG_CACHE_HOME
Compiled code is kept in its folder \fIflagsweep\fR. The default is \fI\(ti/.cache\fR.
.TP
.B FLAGSWEEP_CACHE_MB
The most that this cache may hold.
.SH FILES
These are under the folder that flagsweep is installed in, such as \fI/usr\fR.
.TP
.I share/flagsweep/configs
Example configs, which run from there, and the JSON Schema of a config.
.TP
.I share/doc/flagsweep
The manual, from \fIREADME.md\fR on, and the licences.
)";

std::string roff(const std::string& text) {
    std::string escaped = text.starts_with('.') ? "\\&" : "";
    for (const char letter : text) {
        switch (letter) {
            case '\\': escaped += "\\e"; break;
            case '-': escaped += "\\-"; break;
            case '\'': escaped += "\\(aq"; break;
            default: escaped += letter;
        }
    }
    return escaped;
}

std::string roff_usage(const ManualEntry& entry) {
    std::string usage;
    for (const std::string& name : entry.names)
        usage += (usage.empty() ? "\\fB" : ", \\fB") + roff(name) + "\\fR";
    if (entry.placeholder.empty()) return usage;
    const bool several = entry.names.empty() && entry.repeatable;
    return usage + (usage.empty() ? "\\fI" : " \\fI") + roff(entry.placeholder) +
           (several ? "\\fR..." : "\\fR");
}

std::string roff_synopsis(const Manual& program, const Manual& command) {
    std::string line = fmt::format("\\fB{} {}\\fR", program.name, roff(command.name));
    for (const ManualEntry& positional : command.positionals) line += " " + roff_usage(positional);
    bool has_optional = false;
    for (const ManualEntry& option : command.options) {
        if (option.required) line += " " + roff_usage(option);
        has_optional |= !option.required && option.names.back() != "--help";
    }
    return line + (has_optional ? " [\\fIOPTION\\fR...]" : "");
}

std::string roff_entries(const std::vector<ManualEntry>& entries, bool with_help = false) {
    std::string text;
    for (const ManualEntry& entry : entries) {
        if (!with_help && !entry.names.empty() && entry.names.back() == "--help") continue;
        text += fmt::format(".TP\n{}\n{}.\n", roff_usage(entry), roff(entry.description));
        if (!entry.choices.empty() &&
            (entry.placeholder + entry.description).find(entry.choices.back()) == std::string::npos)
            text += roff(fmt::format("One of {}.\n", fmt::join(entry.choices, ", ")));
    }
    return text;
}

std::string roff_footer(const std::string& footer) {
    std::istringstream lines(footer);
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (line.empty()) continue;
        if (line.starts_with(' ') || !line.ends_with(':')) {
            text += roff(std::string(trim(line))) + "\n.br\n";
            continue;
        }
        line.pop_back();
        for (char& letter : line) letter = static_cast<char>(std::toupper(letter));
        text += ".SH " + line + "\n";
    }
    return text;
}

}  // namespace

std::string man_page(const Manual& program) {
    std::string page = fmt::format(
        ".TH FLAGSWEEP 1 \"\" \"flagsweep {}\"\n.nh\n.ad l\n"
        ".SH NAME\nflagsweep \\- measure what CUDA compiler flags do to a kernel's error and speed\n"
        ".SH SYNOPSIS\n",
        version());
    for (const Manual& command : program.commands) page += roff_synopsis(program, command) + "\n.br\n";
    page += ".SH DESCRIPTION\n" + roff(program.description) + "\n" + roff_entries(program.options, true);
    page += ".SH COMMANDS\n";
    for (const Manual& command : program.commands)
        page += fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.description)) +
                roff_entries(command.positionals) + roff_entries(command.options);
    return page + roff_footer(program.footer) + man_page_ending;
}

}  // namespace flagsweep

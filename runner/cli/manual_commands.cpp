#include "cli/manual_commands.hpp"

#include "cli/commands.hpp"
#include "cli/manual.hpp"

namespace flagsweep {
namespace {

constexpr char choice_separator = '|';

std::vector<std::string> choices_of(CLI::Option& option) {
    try {
        const std::string& name = option.get_validator(0)->get_name();
        if (name.find(choice_separator) != std::string::npos)
            return CLI::detail::split(name, choice_separator);
    } catch (const CLI::OptionNotFound&) {  // CLI11's only way to say that there is no validator
    }
    return {};
}

ManualEntry entry_of(CLI::Option& option) {
    ManualEntry entry{.description = option.get_description(),
                      .choices = choices_of(option),
                      .required = option.get_required(),
                      .repeatable = option.get_expected_max() > 1};
    for (const std::string& name : option.get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option.get_lnames()) entry.names.push_back("--" + name);
    if (entry.names.empty())
        entry.placeholder = option.get_name();
    else if (option.get_items_expected_max() > 0)
        entry.placeholder = option.get_type_name();

    if (entry.placeholder == "DIR")
        entry.path = ManualEntry::Path::folder;
    else if (entry.placeholder == "CONFIG")
        entry.path = ManualEntry::Path::config;
    else if (entry.placeholder == "PATH" || (entry.names.empty() && entry.choices.empty()))
        entry.path = ManualEntry::Path::any;
    return entry;
}

Manual manual_of(CLI::App& app) {
    Manual manual{.name = app.get_name(), .description = app.get_description(), .footer = app.get_footer()};
    for (CLI::Option* option : app.get_options())
        (option->nonpositional() ? manual.options : manual.positionals).push_back(entry_of(*option));
    for (CLI::App* command : app.get_subcommands({})) manual.commands.push_back(manual_of(*command));
    return manual;
}

/// Ends the parsing as --help does.
[[noreturn]] void show_and_finish(const std::string& text) {
    show(text);
    throw CLI::Success();
}

}  // namespace

CLI::Validator one_of(const std::vector<std::string>& choices) {
    return CLI::IsMember(choices).description("").name(CLI::detail::join(choices, {choice_separator}));
}

void add_manual_commands(CLI::App& app) {
    app.add_subcommand("manual", "Print the man page, for a pipe into 'man -l -'")
        ->group("Commands")
        ->callback([&app] { show_and_finish(man_page(manual_of(app))); });

    CLI::App* completions =
        app.add_subcommand("completions", "Print a shell's completion script")->group("Commands");
    const CLI::Option* shell = completions->add_option("SHELL")
                                   ->description("bash, zsh or fish")
                                   ->required()
                                   ->check(one_of({"bash", "zsh", "fish"}));
    completions->callback([&app, shell] {
        const auto name = shell->as<std::string>();
        const auto write = name == "bash"  ? bash_completions
                           : name == "zsh" ? zsh_completions
                                           : fish_completions;
        show_and_finish(write(manual_of(app)));
    });
}

}  // namespace flagsweep

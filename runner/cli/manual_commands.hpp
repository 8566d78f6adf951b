#pragma once

#include <CLI/CLI.hpp>

namespace flagsweep {

/// Accepts only `choices`, and keeps them where the man page and the completions find them.
CLI::Validator one_of(const std::vector<std::string>& choices);

/// Adds `manual` and `completions`, which describe `app` as it is when they run.
void add_manual_commands(CLI::App& app);

}  // namespace flagsweep

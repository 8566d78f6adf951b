#pragma once

#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"
#include "engine/case.hpp"

namespace flagsweep {

struct Plan {
    std::vector<Case> cases;  // in the config's order
    /// Remarks for the user, each once: options dropped, variants repeated.
    std::vector<std::string> notes;
};

/// Checks all that can be checked without compiling, and throws InputError. With `kernels` named, faults
/// in the others only leave those out.
Plan make_plan(const Config& config, const std::vector<std::string>& kernels = {});

bool is_selected(const Case& planned, const std::vector<std::string>& kernels);

}  // namespace flagsweep

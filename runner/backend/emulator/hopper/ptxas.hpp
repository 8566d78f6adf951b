#pragma once

#include <string>
#include <vector>

#include "ptx/module.hpp"

namespace flagsweep::hopper {

/// A place where the machine code may round otherwise than the rewritten function does.
struct Uncertainty {
    int location = -1;   // index into ptx::Module::locations
    std::string reason;  // a clause for the row's note
};

/// As in Module.
struct PtxasMode {
    bool fuses = true;
    bool optimises = true;
};

/// Rewrites `function` into plain PTX that gives the results of the machine code that ptxas makes of it.
std::vector<Uncertainty> apply_ptxas(ptx::Function& function, PtxasMode mode);

}  // namespace flagsweep::hopper

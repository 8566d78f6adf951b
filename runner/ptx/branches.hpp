#pragma once

#include <cstddef>
#include <vector>

#include "ptx/module.hpp"

namespace flagsweep::ptx {

/// By instruction, ascending: the branches and guarded exits that decide whether, or how often, it runs.
/// Those are the ones that it lies between and the point where their paths meet again.
std::vector<std::vector<std::size_t>> deciding_branches(const Function& function);

}  // namespace flagsweep::ptx

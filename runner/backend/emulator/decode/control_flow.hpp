#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/module.hpp"

namespace flagsweep::emulator {

struct BasicBlock {
    std::size_t begin = 0;  // indices into the function's body
    std::size_t end = 0;
    std::vector<std::size_t> successors;
    std::optional<std::size_t> falls_into;
};

struct ControlFlow {
    std::vector<BasicBlock> blocks;
    std::unordered_map<std::string, std::size_t> block_of_label;
    /// The reachable blocks. Each comes after those that lead to it, back edges aside, and each loop is
    /// contiguous: lanes that wait at a later block are then sure to be caught up with.
    std::vector<std::size_t> layout;
};

/// The body must end with an instruction that does not fall through.
ControlFlow analyse_control_flow(const ptx::Function& function);

}  // namespace flagsweep::emulator

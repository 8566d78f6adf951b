#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "backend/emulator/hopper/dataflow.hpp"

namespace flagsweep::hopper {

/// One basic block that branches to itself while a counter, which it steps by a literal, passes a test.
struct CountedLoop {
    std::size_t label = 0;
    std::size_t branch = 0;
    std::size_t test = 0;
    std::size_t step = 0;
    /// An estimate of the body's size, in instructions.
    std::size_t size = 0;
    /// That size as a share of the largest that ptxas unrolls for an unknown trip count.
    double share_of_limit = 0;
    /// Set where the count is a constant and ptxas replaces the loop with that many copies of its body.
    std::optional<std::size_t> flattened_trips;

    bool holds(std::size_t index) const { return index > label && index < branch; }
};

/// The loops that ptxas considers for unrolling, last first.
std::vector<CountedLoop> counted_loops(const ptx::Function& function, const Dataflow& flow);

}  // namespace flagsweep::hopper

#pragma once

#include <cstddef>
#include <functional>
#include <set>

namespace flagsweep {

using Subset = std::set<std::size_t>;

struct SubsetTest {
    /// May be asked twice about one subset, and must answer the same.
    std::function<bool(const Subset&)> passes;
    /// Announces a subset that `passes` may soon be asked about.
    std::function<void(const Subset&)> expect = [](const Subset&) {};
    /// How many steps of a bisection are announced ahead: 2^lookahead - 1 subsets.
    unsigned lookahead = 1;
};

struct PassingSubset {
    Subset items;  // passes, and does not without any one of them
    /// No smaller subset passes, provided that adding an item never makes a passing subset fail.
    bool is_smallest = false;
};

/// Of the items 0 to count - 1. All of them together must pass, and none of them must not.
PassingSubset find_smallest_subset(std::size_t count, const SubsetTest& test);

/// Leaves out items, the last first, until none can be left out.
Subset prune_subset(Subset items, const SubsetTest& test);

}  // namespace flagsweep

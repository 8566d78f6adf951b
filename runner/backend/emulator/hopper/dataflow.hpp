#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "ptx/module.hpp"

namespace flagsweep::hopper {

/// Which instructions read which results. Instructions are indices into the body as it was when analysed.
class Dataflow {
public:
    explicit Dataflow(const ptx::Function& function);

    /// The instruction whose result `reader` finds in `reg`, if it is the same one on every path.
    std::optional<std::size_t> definition(std::size_t reader, ptx::RegisterId reg) const;

    /// The instructions that may read a result of `writer`, once for each operand that does.
    const std::vector<std::size_t>& readers(std::size_t writer) const { return readers_[writer]; }

    /// Whether the two lie in one basic block of the machine code, which also ends at each instruction that
    /// becomes a subroutine.
    bool in_one_block(std::size_t first, std::size_t second) const {
        return machine_block_[first] == machine_block_[second];
    }

    /// True only if `reg` holds at `later` what `earlier` read from it. `earlier` must dominate `later`.
    bool keeps_value(ptx::RegisterId reg, std::size_t earlier, std::size_t later) const;

private:
    struct Block {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::vector<std::size_t> predecessors;
        std::size_t successor_count = 0;
    };

    struct Reaching {
        std::set<std::size_t> writers;
        bool may_be_unwritten = false;
    };

    void find_blocks(const ptx::Function& function);
    void link_blocks(const ptx::Function& function);
    void number_machine_blocks(const ptx::Function& function);
    Reaching reaching_writers(const ptx::Function& function, ptx::RegisterId reg,
                              std::span<const std::size_t> readers) const;
    void connect(const ptx::Function& function, ptx::RegisterId reg, std::span<const std::size_t> readers);

    std::vector<Block> blocks_;
    std::vector<std::size_t> block_of_;
    std::vector<std::size_t> machine_block_;
    std::vector<std::vector<std::size_t>> writers_;  // of each register, ascending
    std::vector<std::vector<std::size_t>> readers_;
    std::vector<std::vector<std::pair<ptx::RegisterId, std::size_t>>> definitions_;
};

}  // namespace flagsweep::hopper

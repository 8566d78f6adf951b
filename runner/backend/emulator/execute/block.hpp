#pragma once

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backend/emulator/execute/order.hpp"
#include "backend/emulator/execute/warp.hpp"
#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/machine/footprint.hpp"
#include "backend/emulator/trace/tracer.hpp"

namespace flagsweep::emulator {

enum class Progress : u8 {
    running,
    gated,    // it can go no further without its turn
    polling,  // it may be waiting for another block
    finished
};

/// A thread block: warps, shared memory and barriers. One object runs many blocks, one after another.
class Block {
public:
    explicit Block(const Environment& launch);

    void start(u64 index, Order order);
    /// Gives each warp that can run one turn, in a new order. Throws a `timeout` at a deadlock.
    Progress run_round(bool has_turn);

    /// Since it was last asked.
    u64 take_instruction_count() { return std::exchange(instructions_, 0); }
    std::string describe_position() const;

private:
    struct Barrier {
        Arrival total;
        u32 arrived_warps = 0;
        Mask waiting = 0;
    };

    Pause run_warp(unsigned index, bool has_turn);
    void arrive(unsigned index);
    void release_if_complete(Barrier& barrier);

    const Environment& launch_;
    std::vector<Warp> warps_;
    Frames frames_;
    std::vector<CacheLine> shared_;
    Footprint footprint_;
    std::unique_ptr<BlockWatch> watch_;           // null unless hazards are sought
    std::unique_ptr<trace::BlockShadow> shadow_;  // null unless traced
    std::array<Barrier, 16> barriers_;
    Order order_{0};
    u64 rounds_ = 0;
    u64 instructions_ = 0;
    // A bit for each warp.
    Mask live_ = 0;
    Mask runnable_ = 0;
};

}  // namespace flagsweep::emulator

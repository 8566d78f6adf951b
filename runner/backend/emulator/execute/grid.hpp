#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/emulator/execute/block.hpp"
#include "backend/emulator/execute/deadline.hpp"

namespace flagsweep::emulator {

/// Runs the blocks of a launch, on all cores as far as they cannot observe each other.
///
/// An instruction that can (a float atomic, an atomic whose result is used, a volatile access, printf) has
/// a gate before it. Blocks start a wave at a time and run in parallel up to their first gate; from there
/// they take turns in the seeded order. The result is thus the same whatever the number of cores.
class Grid {
public:
    explicit Grid(Environment launch) : launch_(std::move(launch)) {}

    /// Gives the number of thread-instructions executed.
    u64 run(Order order, double timeout_s);

private:
    using BlockPointer = std::unique_ptr<Block>;

    /// One core's share of a wave: the positions in the order that it has claimed.
    struct alignas(64) Worker {
        BlockPointer block;
        bool is_busy = false;
        u64 position = 0;
        u64 end = 0;
        u64 instructions = 0;
        u64 at_block_start = 0;
        u64 since_clock_check = 0;
        u64 since_pace_check = 0;
    };

    /// A sample uses one core, so a block always has its turn.
    bool is_sampled() const { return launch_.allowance != nullptr; }
    u64 block_at(u64 position) const;

    void run_wave();
    bool work(Worker& worker, double until_s);
    bool start_next_block(Worker& worker);
    void put_block_aside(Worker& worker, Progress progress);
    void take_turns(bool more_may_start);
    bool give_turn(Block& block);
    bool count_and_watch(Worker& worker, Block& block, Progress progress);
    u64 most_resident_blocks() const;

    Environment launch_;
    std::vector<Worker> workers_;
    Order order_{0};
    Deadline deadline_{0};
    u64 wave_begin_ = 0;
    u64 wave_end_ = 0;
    std::atomic<u64> next_position_ = 0;
    /// Of several blocks that fail, the first in the order is reported.
    std::atomic<u64> failed_position_ = 0;

    std::mutex mutex_;  // for all below
    std::exception_ptr failure_;
    std::map<u64, BlockPointer> waiting_;  // by position
    std::vector<BlockPointer> spare_;
};

}  // namespace flagsweep::emulator

#include "backend/emulator/execute/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/emulator/execute/allowance.hpp"
#include "backend/emulator/execute/launch.hpp"
#include "base/parallel.hpp"

namespace flagsweep::emulator {
namespace {

/// An H100 always holds this many blocks at once, so it may run them in any order. Waves go by index,
/// because kernels that wait for earlier blocks count on the GPU starting those first.
constexpr u64 wave_blocks = 128;

/// About 0.1 ms of work.
constexpr u64 instructions_between_checks = u64{1} << 18;
/// A round takes time even if few lanes run in it.
constexpr u64 round_overhead = 1024;
/// Starting threads costs more than they save on work shorter than this.
constexpr double solo_s = 300e-6;
constexpr u64 small_blocks_per_claim = 8;
constexpr u64 no_failure = std::numeric_limits<u64>::max();

}  // namespace

u64 Grid::run(Order order, double timeout_s) {
    order_ = order;
    deadline_ = Deadline(timeout_s);
    failed_position_ = no_failure;
    run_preamble(launch_);
    if (launch_.hazards != nullptr) launch_.hazards->start_launch(*launch_.kernel);
    if (launch_.tracer != nullptr) launch_.tracer->start_launch();
    if (workers_.empty())
        workers_.resize(is_sampled() ? 1 : std::min<u64>(thread_count(), launch_.grid.volume()));
    for (Worker& worker : workers_) worker = {std::move(worker.block)};

    const u64 blocks = launch_.grid.volume();
    for (wave_begin_ = 0; wave_begin_ < blocks; wave_begin_ = wave_end_) {
        wave_end_ = launch_.kernel->has_gates ? std::min(blocks, wave_begin_ + wave_blocks) : blocks;
        run_wave();
        take_turns(wave_end_ < blocks);
    }
    u64 instructions = 0;
    for (const Worker& worker : workers_) instructions += worker.instructions;
    return instructions;
}

void Grid::run_wave() {
    next_position_ = wave_begin_;
    if (!work(workers_[0], is_sampled() ? HUGE_VAL : deadline_.elapsed_s() + solo_s))
        parallel_for(workers_.size(), 1, [&](std::size_t index, std::size_t /*end*/) {
            work(workers_[index], std::numeric_limits<double>::infinity());
        });
    if (failure_) std::rethrow_exception(failure_);
}

/// False if it stopped because the time came, with work left.
bool Grid::work(Worker& worker, double until_s) {
    try {
        while ((worker.is_busy || start_next_block(worker)) && worker.position < failed_position_) {
            const Progress progress = worker.block->run_round(is_sampled());
            const bool looked_at_clock = count_and_watch(worker, *worker.block, progress);
            if (progress != Progress::running) put_block_aside(worker, progress);
            if (looked_at_clock && deadline_.elapsed_s() > until_s) return false;
        }
    } catch (...) {
        const std::lock_guard lock(mutex_);
        if (worker.position < failed_position_) {
            failed_position_ = worker.position;
            failure_ = std::current_exception();
        }
    }
    return true;
}

/// A sample begins with both ends of the grid, where indices go wrong. Then come neighbours, which may race.
u64 Grid::block_at(u64 position) const {
    const Order order = order_.within(~wave_begin_);
    const u64 count = wave_end_ - wave_begin_;
    const u64 place = position - wave_begin_;
    if (!is_sampled() || count <= 4) return wave_begin_ + order.at(place, count);
    if (place < 4) return wave_begin_ + (place % 2 == 0 ? place / 2 : count - 1 - place / 2);
    const u64 pairs = (count - 4) / 2;
    const u64 pair = (place - 4) / 2;
    return wave_begin_ + 2 + 2 * (pair < pairs ? order.at(pair, pairs) : pairs) + place % 2;
}

bool Grid::start_next_block(Worker& worker) {
    if (worker.position == worker.end) {
        const u64 last_cost = worker.instructions - worker.at_block_start;
        const u64 claim = last_cost != 0 && last_cost < instructions_between_checks / small_blocks_per_claim
                              ? small_blocks_per_claim
                              : 1;
        const u64 first = next_position_.fetch_add(claim);
        if (first >= wave_end_) return false;
        worker.position = first;
        worker.end = std::min(first + claim, wave_end_);
    }
    if (!worker.block) {
        const std::lock_guard lock(mutex_);
        if (spare_.empty()) spare_.push_back(std::make_unique<Block>(launch_));
        worker.block = std::move(spare_.back());
        spare_.pop_back();
    }
    if (is_sampled()) launch_.allowance->start_block();
    worker.block->start(block_at(worker.position), order_);
    worker.at_block_start = worker.instructions;
    worker.is_busy = true;
    return true;
}

void Grid::put_block_aside(Worker& worker, Progress progress) {
    if (progress != Progress::finished) {
        const std::lock_guard lock(mutex_);
        waiting_[worker.position] = std::move(worker.block);
    }
    worker.is_busy = false;
    ++worker.position;
}

/// Goes round the blocks at gates until they have finished, or seem to wait for one that has not started.
void Grid::take_turns(bool more_may_start) {
    while (!waiting_.empty()) {
        const std::size_t before = waiting_.size();
        for (auto entry = waiting_.begin(); entry != waiting_.end();) {
            if (give_turn(*entry->second)) {
                spare_.push_back(std::move(entry->second));
                entry = waiting_.erase(entry);
            } else {
                ++entry;
            }
        }
        if (waiting_.size() == before && more_may_start && before < most_resident_blocks()) return;
    }
}

/// Whether the block finished.
bool Grid::give_turn(Block& block) {
    Progress progress = Progress::running;
    while (progress == Progress::running) {
        progress = block.run_round(true);
        count_and_watch(workers_[0], block, progress);
    }
    return progress == Progress::finished;
}

/// Whether enough had been done since the last time to make a look at the clock worth while.
bool Grid::count_and_watch(Worker& worker, Block& block, Progress progress) {
    const u64 instructions = block.take_instruction_count();
    worker.instructions += instructions;
    worker.since_clock_check += instructions + round_overhead;
    worker.since_pace_check += instructions + round_overhead;
    if (is_sampled()) launch_.allowance->count_round(progress == Progress::finished);
    // Only the end of a block says anything about pace: an endless loop is not a matter of size.
    const bool has_ended = progress == Progress::finished || progress == Progress::gated;
    if (has_ended && !is_sampled() && worker.since_pace_check >= instructions_between_checks) {
        worker.since_pace_check = 0;
        const u64 started = std::min<u64>(next_position_, wave_end_);
        deadline_.check_pace(static_cast<double>(started) / static_cast<double>(launch_.grid.volume()));
    }
    if (worker.since_clock_check < instructions_between_checks) return false;
    worker.since_clock_check = 0;
    if (deadline_.elapsed_s() > deadline_.limit_s())
        throw VariantFailure(Status::timeout, fmt::format("still running after {:g} s: {}",
                                                          deadline_.limit_s(), block.describe_position()));
    return true;
}

u64 Grid::most_resident_blocks() const {
    constexpr u64 blocks_per_multiprocessor = 32;
    constexpr u64 threads_per_multiprocessor = 2048;
    return multiprocessor_count *
           std::min(blocks_per_multiprocessor, threads_per_multiprocessor / launch_.block.volume());
}

}  // namespace flagsweep::emulator

#include "backend/emulator/execute/block.hpp"

#include "backend/emulator/machine/lanes.hpp"

namespace flagsweep::emulator {
namespace {

Mask lowest_bits(u64 count) { return count >= warp_size ? all_lanes : (Mask{1} << count) - 1; }

}  // namespace

Block::Block(const Environment& launch)
    : launch_(launch),
      warps_((launch.block.volume() + warp_size - 1) / warp_size),
      shared_(launch.shared_bytes / sizeof(CacheLine) + 1),
      watch_(launch.hazards != nullptr ? std::make_unique<BlockWatch>(*launch.hazards, launch) : nullptr),
      shadow_(launch.tracer != nullptr ? std::make_unique<trace::BlockShadow>(*launch.tracer, launch)
                                       : nullptr) {
    for (u32 index = 0; index < warps_.size(); ++index) {
        Context& context = warps_[index].context();
        context.launch = &launch;
        context.footprint = &footprint_;
        context.watch = watch_.get();
        context.shadow = shadow_.get();
        // Only the preamble has constants for results.
        context.banks[static_cast<std::size_t>(Bank::constants)] =
            reinterpret_cast<std::byte*>(const_cast<CacheLine*>(launch.constants.data()));
        context.shared = reinterpret_cast<std::byte*>(shared_.data());
        context.first_thread = index * warp_size;
    }
}

void Block::start(u64 index, Order order) {
    const Dim3& grid = launch_.grid;
    const std::array<u32, 3> coordinates{static_cast<u32>(index % grid.x),
                                         static_cast<u32>(index / grid.x % grid.y),
                                         static_cast<u32>(index / grid.x / grid.y)};
    frames_.close_all();
    for (Warp& warp : warps_) {
        warp.context().block_index = coordinates;
        warp.start(lowest_bits(launch_.block.volume() - warp.context().first_thread), frames_);
    }
    std::memset(warps_[0].context().shared, launch_.poison, launch_.shared_bytes);
    if (watch_) watch_->start(coordinates);
    if (shadow_) shadow_->start();
    footprint_.start_block();
    barriers_ = {};
    order_ = order.within(index);
    rounds_ = 0;
    live_ = runnable_ = lowest_bits(warps_.size());
}

Progress Block::run_round(bool has_turn) {
    if (runnable_ == 0)
        throw VariantFailure(Status::timeout, "deadlock: " + warps_[first_lane(live_)].describe_wait());
    const Order order = order_.within(rounds_++);
    const Mask chosen = runnable_;
    bool advanced = false;
    bool gated = false;
    bool polling = false;
    // All at once, so that the processor overlaps their arithmetic.
    Lanes<unsigned> indices;
    const std::size_t count = warps_.size();
    for (unsigned position = 0; position < count; ++position)
        indices[position] = static_cast<unsigned>(order.at(position, count));
    for (const unsigned index : std::span(indices).first(count)) {
        if (!has_lane(chosen, index)) continue;
        const Pause pause = run_warp(index, has_turn);
        gated |= pause == Pause::gated;
        polling |= pause == Pause::polling;
        advanced |= pause != Pause::gated && pause != Pause::polling;
    }
    if (live_ == 0 && watch_) watch_->finish(warps_[0].context());
    if (live_ == 0) return Progress::finished;
    if (gated && !advanced) return Progress::gated;
    return polling && has_turn ? Progress::polling : Progress::running;
}

Pause Block::run_warp(unsigned index, bool has_turn) {
    Warp& warp = warps_[index];
    const u64 before = warp.context().instructions;
    const Pause pause = warp.run(has_turn);
    instructions_ += warp.context().instructions - before;
    if (pause == Pause::at_barrier) arrive(index);
    if (pause == Pause::stuck) throw VariantFailure(Status::timeout, "deadlock: " + warp.describe_wait());
    if (pause == Pause::exited) {
        live_ &= ~(Mask{1} << index);
        runnable_ &= live_;
        // A barrier of the whole block does not wait for threads that have exited.
        if (runnable_ != live_)
            for (Barrier& barrier : barriers_) release_if_complete(barrier);
    }
    return pause;
}

void Block::arrive(unsigned index) {
    const Arrival arrival = warps_[index].arrival();
    if (arrival.number >= barriers_.size() || arrival.expected_threads % warp_size != 0)
        throw VariantFailure(
            Status::crash, "invalid barrier number or thread count, by " + warps_[index].describe_position());
    Barrier& barrier = barriers_[arrival.number];
    barrier.total.expected_threads = arrival.expected_threads;
    barrier.total.threads += arrival.threads;
    barrier.total.votes += arrival.votes;
    ++barrier.arrived_warps;
    if (arrival.waits) {
        barrier.waiting |= Mask{1} << index;
        runnable_ &= ~barrier.waiting;
    } else {
        warps_[index].pass_barrier(arrival);
    }
    release_if_complete(barrier);
}

void Block::release_if_complete(Barrier& barrier) {
    const u32 threads = barrier.total.expected_threads;
    if (threads != 0 ? barrier.arrived_warps < threads / warp_size : barrier.waiting != live_) return;
    for (const unsigned index : LanesIn(barrier.waiting)) warps_[index].pass_barrier(barrier.total);
    if (watch_) watch_->on_barrier();
    runnable_ |= barrier.waiting;
    barrier = {};
}

std::string Block::describe_position() const {
    if (live_ == 0) return "blocks are left to run";
    return warps_[first_lane(runnable_ != 0 ? runnable_ : live_)].describe_position();
}

}  // namespace flagsweep::emulator

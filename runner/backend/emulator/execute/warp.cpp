#include "backend/emulator/execute/warp.hpp"

#include <algorithm>
#include <utility>

#include "backend/emulator/machine/lanes.hpp"

namespace flagsweep::emulator {
namespace {

constexpr u32 loops_per_turn = 256;
constexpr u32 polls_before_yielding = 16;

Mask guard_of(const std::byte* registers, const Op& op) {
    return *reinterpret_cast<const Mask*>(registers + op.guard) ^ op.guard_flip;
}

}  // namespace

void Warp::start(Mask lanes, Frames& frames) {
    live_ = lanes;
    loops_ = polls_ = 0;
    context_.instructions = 0;
    context_.polled = false;
    frames_ = &frames;
    first_frame_ = nullptr;
    paths_.clear();
}

void Warp::add(const Path& path) {
    const auto runnable = [](State state) { return state == State::ready || state == State::deferred; };
    for (Path& other : paths_) {
        if (other.next != path.next || other.frame != path.frame) continue;
        if (other.state != path.state && !(runnable(other.state) && runnable(path.state))) continue;
        other.lanes |= path.lanes;
        other.state = path.state;
        return;
    }
    paths_.push_back(path);
}

std::optional<Warp::Path> Warp::take_hindmost() {
    const auto is_behind = [](const Path& a, const Path& b) {
        return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth
                                                : a.frame == b.frame && a.next < b.next;
    };
    auto best = paths_.end();
    for (auto path = paths_.begin(); path != paths_.end(); ++path)
        if (path->state == State::ready && (best == paths_.end() || is_behind(*path, *best))) best = path;
    if (best == paths_.end()) return std::nullopt;
    const Path path = *best;
    paths_.erase(best);
    return path;
}

Pause Warp::run(bool has_turn) {
    if (first_frame_ == nullptr) {
        first_frame_ = frames_->start(context_, live_);
        if (const auto pause = follow(first_frame_->function->ops.data(), first_frame_, live_, has_turn))
            return *pause;
    }
    while (const auto path = paths_.empty() ? std::nullopt : take_hindmost())
        if (const auto pause = follow(path->next, path->frame, path->lanes, has_turn)) return *pause;
    return settle();
}

/// Runs the path for as long as no other could have a better claim. Its parts fit in registers.
std::optional<Pause> Warp::follow(const Op* next, Frame* frame, Mask taken, bool has_turn) {
    Path path{next, frame, taken};
    activate(context_, *path.frame);
    const std::byte* registers = context_.at<std::byte>(Slot());
    do {
        const Op* op = path.next;
        for (; op->run != nullptr; ++op) {
            // Few ops have a guard, and the others need not wait for one to be read.
            if (op->guard == 0 && op->guard_flip == all_lanes) [[likely]]
                op->run(context_, *op, path.lanes);
            else if (const Mask lanes = path.lanes & guard_of(registers, *op); lanes != 0)
                op->run(context_, *op, lanes);
        }

        const Mask taking = path.lanes & guard_of(registers, *op);
        if (op->flow == Flow::gate && taking != 0 && !has_turn) {
            add({op, path.frame, path.lanes});
            return Pause::gated;
        }
        context_.instructions +=
            u64{op->weight} * (path.lanes == all_lanes ? warp_size : std::popcount(path.lanes));
        path.next = op + 1;
        if (taking == 0 || op->flow == Flow::gate) continue;
        if (taking != path.lanes) add({path.next, path.frame, path.lanes & ~taking});
        path.lanes = taking;

        switch (op->flow) {
            case Flow::jump:
                path.next = op + op->immediate;
                if (op->immediate <= 0 && (++loops_ >= loops_per_turn || context_.polled))
                    return loop_back(path);
                break;
            case Flow::collective:
                if (exchange_at_once(*op, taking)) break;
                add({path.next, path.frame, taking, State::at_collective});
                exchange_among_waiting();
                return std::nullopt;
            case Flow::barrier: add({path.next, path.frame, taking, State::at_barrier}); return std::nullopt;
            case Flow::call:
                call(path, *op);
                // Recursion can go on for ever without a loop.
                return ++loops_ % loops_per_turn == 0 ? std::optional(Pause::preempted) : std::nullopt;
            case Flow::leave:
                frames_->leave(context_, *path.frame, taking);
                add({path.frame->call + 1, path.frame->caller, taking});
                return std::nullopt;
            default:
                live_ &= ~taking;
                if (live_ != 0) exchange_among_waiting();
                return std::nullopt;
        }
    } while (paths_.empty());
    add(path);
    return std::nullopt;
}

std::optional<Pause> Warp::loop_back(Path path) {
    if (std::exchange(context_.polled, false) && ++polls_ == polls_before_yielding) {
        polls_ = 0;
        path.state = State::deferred;
    }
    add(path);
    if (loops_ < loops_per_turn) return std::nullopt;
    loops_ = 0;
    return Pause::preempted;
}

/// Lanes may call through different pointers.
void Warp::call(const Path& path, const Op& op) {
    const u64* addresses = context_.at<u64>(op.sources[0]);
    for (Mask rest = path.lanes; rest != 0;) {
        const u64 address = addresses[first_lane(rest)];
        Mask lanes = 0;
        for (const unsigned lane : LanesIn(rest)) lanes |= addresses[lane] == address ? Mask{1} << lane : 0;
        Frame* frame = frames_->call(context_, *path.frame, op, address, lanes);
        add({frame->function->ops.data(), frame, lanes});
        rest &= ~lanes;
    }
}

/// With no path ready.
Pause Warp::settle() {
    if (paths_.empty()) {
        frames_->close(*first_frame_);
        return Pause::exited;
    }
    bool polling = false;
    for (Path& path : paths_)
        if (path.state == State::deferred) {
            path.state = State::ready;
            polling = true;
        }
    if (polling) return Pause::polling;
    std::optional<u64> number;
    for (const Path& path : paths_) {
        if (path.state != State::at_barrier) return Pause::stuck;
        activate(context_, *path.frame);
        const u64 own = read_lane(context_, path.next[-1].sources[0], first_lane(path.lanes));
        if (number.value_or(own) != own) return Pause::stuck;
        number = own;
    }
    return Pause::at_barrier;
}

Arrival Warp::arrival() {
    Arrival arrival;
    for (const Path& path : paths_) {
        activate(context_, *path.frame);
        const Op& op = path.next[-1];
        const unsigned lane = first_lane(path.lanes);
        arrival.number = context_.at<u32>(op.sources[0])[lane];
        arrival.expected_threads = context_.at<u32>(op.sources[1])[lane];
        const auto kind = static_cast<BarrierKind>(op.immediate);
        arrival.waits = kind != BarrierKind::arrive;
        if (kind == BarrierKind::wait || kind == BarrierKind::arrive) continue;
        arrival.threads += std::popcount(path.lanes);
        arrival.votes += std::popcount(*context_.at<Mask>(op.sources[2]) & path.lanes);
    }
    return arrival;
}

void Warp::pass_barrier(const Arrival& total) {
    for (Path& path : paths_) {
        path.state = State::ready;
        const Op& op = path.next[-1];
        const auto kind = static_cast<BarrierKind>(op.immediate);
        if (kind == BarrierKind::wait || kind == BarrierKind::arrive) continue;
        const u32 result = kind == BarrierKind::all ? (total.votes == total.threads ? 1 : 0) : total.votes;
        activate(context_, *path.frame);
        for (const unsigned lane : LanesIn(path.lanes)) write_lane(context_, op.results[0], lane, result);
    }
}

std::string Warp::describe_wait() {
    const auto is_exchanging = [](const Path& path) { return path.state == State::at_collective; };
    const auto found = std::find_if(paths_.begin(), paths_.end(), is_exchanging);
    const Path& path = found != paths_.end() ? *found : paths_.front();
    return describe_thread(context_, path.next[-1], first_lane(path.lanes)) +
           (is_exchanging(path) ? " waits for lanes in its mask that never come"
                                : " waits at a barrier that cannot complete");
}

std::string Warp::describe_position() const {
    if (first_frame_ == nullptr)
        return describe_thread(context_, context_.launch->kernel->entry->ops.front(), 0);
    const auto is_behind = [](const Path& a, const Path& b) {
        return a.state != b.state ? a.state < b.state : std::less<>()(a.next, b.next);
    };
    const Path& path = *std::min_element(paths_.begin(), paths_.end(), is_behind);
    return describe_thread(context_, *path.next, first_lane(path.lanes));
}

}  // namespace flagsweep::emulator

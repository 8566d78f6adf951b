#include <algorithm>
#include <utility>

#include "backend/emulator/execute/warp.hpp"
#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/machine/lanes.hpp"

// How a warp's lanes meet for shuffles, votes and their like.
namespace flagsweep::emulator {

void Warp::gather(const Op& op, Mask lanes, Exchange& exchange) const {
    if (lanes == all_lanes && op.sources[1].width == Width::narrow) {
        std::copy_n(context_.at<u32>(op.sources[0]), warp_size, exchange.members.begin());
        for (unsigned lane = 0; lane < warp_size; ++lane) exchange.members[lane] |= lane_bit<u32>[lane];
        std::copy_n(context_.at<u32>(op.sources[1]), warp_size, exchange.value.begin());
        std::copy_n(context_.at<u32>(op.sources[2]), warp_size, exchange.selector.begin());
        std::copy_n(context_.at<u32>(op.sources[3]), warp_size, exchange.bounds.begin());
        return;
    }
    for (const unsigned lane : LanesIn(lanes)) {
        exchange.members[lane] = (context_.at<u32>(op.sources[0])[lane] & live_) | Mask{1} << lane;
        exchange.value[lane] = read_lane(context_, op.sources[1], lane);
        exchange.selector[lane] = context_.at<u32>(op.sources[2])[lane];
        exchange.bounds[lane] = context_.at<u32>(op.sources[3])[lane];
    }
}

void Warp::scatter(const Op& op, Mask lanes, const Exchange& exchange) const {
    if (context_.watch != nullptr) context_.watch->on_warp_meeting(context_);
    commit(context_, op.results[0], exchange.result, lanes);
    commit_predicate(context_, op.results[1], exchange.flag, lanes);
}

/// False if the lanes must wait for members that are elsewhere.
bool Warp::exchange_at_once(const Op& op, Mask lanes) {
    if (lanes != live_)
        for (const unsigned lane : LanesIn(lanes))
            if ((context_.at<u32>(op.sources[0])[lane] & live_ & ~lanes) != 0) return false;
    Exchange exchange;
    exchange.result = exchange.selector = exchange.bounds = {};
    exchange.flag = 0;
    gather(op, lanes, exchange);
    op.collective(exchange, lanes);
    scatter(op, lanes, exchange);
    return true;
}

/// Members meet if they wait at the same kind of instruction with the same mask, wherever that is.
void Warp::exchange_among_waiting() {
    const auto is_waiting = [](const Path& path) { return path.state == State::at_collective; };
    if (std::none_of(paths_.begin(), paths_.end(), is_waiting)) return;
    Exchange exchange{};
    Lanes<Collective> kinds{};
    Mask waiting = 0;
    for (const Path& path : paths_) {
        if (!is_waiting(path)) continue;
        activate(context_, *path.frame);
        gather(path.next[-1], path.lanes, exchange);
        for (const unsigned lane : LanesIn(path.lanes)) kinds[lane] = path.next[-1].collective;
        waiting |= path.lanes;
    }

    Mask met = 0;
    for (const unsigned lane : LanesIn(waiting)) {
        const Mask members = exchange.members[lane];
        bool complete = lane == first_lane(members);
        for (Mask rest = members; complete && rest != 0; rest &= rest - 1)
            complete =
                kinds[first_lane(rest)] == kinds[lane] && exchange.members[first_lane(rest)] == members;
        if (!complete) continue;
        kinds[lane](exchange, members);
        met |= members;
    }
    if (met == 0) return;

    for (const Path& path : std::exchange(paths_, {})) {
        if (const Mask left = path.lanes & ~met; left != 0) add({path.next, path.frame, left, path.state});
        if (const Mask done = path.lanes & met; done != 0) {
            activate(context_, *path.frame);
            scatter(path.next[-1], done, exchange);
            add({path.next, path.frame, done});
        }
    }
}

}  // namespace flagsweep::emulator

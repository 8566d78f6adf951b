#include "backend/gpu/stopwatch.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace flagsweep::gpu {
namespace {

/// The driver's queue holds about 1,000 operations. A host that fills it is blocked, and could not see a
/// hang.
constexpr std::uint64_t most_operations_ahead = 512;
constexpr std::uint64_t own_operations_in_a_turn = 5;
/// A GPU that sets the pace has a full queue left when the host is done.
constexpr double short_queue = 200;

Owned<CUevent> make_event() {
    CUevent event = nullptr;
    require(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
    return Owned<CUevent>(event);
}

}  // namespace

Stopwatch::Stopwatch(Instruments& instruments) : instruments_(instruments) {
    void* memory = nullptr;
    require(driver().cuMemHostAlloc(&memory, sizeof(Gate), CU_MEMHOSTALLOC_DEVICEMAP), "preparing to time");
    gate_.reset(new (memory) Gate());
    constexpr int empty_turns = 9;
    double least_us = HUGE_VAL;
    for (int turn = 0; turn < empty_turns; ++turn) {
        queue([] {}, false);
        least_us = std::min(least_us, await("hold", instrument_timeout_s).microseconds);
    }
    events_us_ = least_us;
}

void Stopwatch::restart(std::uint64_t launches, std::optional<std::uint64_t> untimed) {
    queued_.clear();
    first_ticket_ = gate_->released + 1;
    launches_ = launches;
    const bool goes_ahead = untimed && static_cast<double>(launches) <= short_queue;
    depth_ = goes_ahead ? most_operations_ahead / (launches + *untimed + own_operations_in_a_turn) : 0;
    depth_ = std::max<std::size_t>(depth_, 1);
}

void Stopwatch::queue(const std::function<void()>& enqueue, bool cold_l2) {
    if (spare_.empty()) spare_.push_back({make_event(), make_event()});
    Turn& turn = queued_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    if (cold_l2) instruments_.evict_l2();
    const std::uint64_t ticket = gate_->released + 1;
    instruments_.hold(*gate_, ticket);
    const std::shared_ptr<void> release(nullptr,
                                        [&](void* /*none*/) { std::atomic_ref(gate_->released) = ticket; });
    check(driver().cuEventRecord(turn.started.get(), the_stream), "timing");
    enqueue();
    check(driver().cuEventRecord(turn.stopped.get(), the_stream), "timing");
    const bool is_late = static_cast<double>(launches_) > short_queue &&
                         driver().cuEventQuery(turn.started.get()) == CUDA_SUCCESS;
    turn.queued_late = is_late ? std::optional(Clock::now()) : std::nullopt;
}

Sample Stopwatch::await(std::string_view name, double timeout_s) {
    Turn& turn = queued_.front();
    wait_for_event(turn.stopped.get(), name, timeout_s);
    const double backlog_us = turn.queued_late ? 1e6 * seconds_since(*turn.queued_late) : HUGE_VAL;
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, turn.started.get(), turn.stopped.get()), "timing");
    spare_.push_back(std::move(turn));
    queued_.pop_front();
    const double microseconds = 1000.0 * milliseconds - events_us_;
    return {microseconds, backlog_us < microseconds * short_queue /
                                           static_cast<double>(std::max<std::uint64_t>(launches_, 1))};
}

std::size_t Stopwatch::turn_on_device() const {
    return std::max<std::uint64_t>(std::atomic_ref(gate_->begun), first_ticket_) - first_ticket_;
}

}  // namespace flagsweep::gpu

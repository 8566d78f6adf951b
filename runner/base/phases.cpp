#include "base/phases.hpp"

#include <array>
#include <atomic>
#include <utility>

namespace flagsweep {
namespace {

constexpr std::array phase_names{"planning",
                                 "opening the device",
                                 "reading the journal",
                                 "waiting for the compilers",
                                 "waiting for inputs",
                                 "uploading inputs",
                                 "loading and running",
                                 "reading outputs",
                                 "timing",
                                 "waiting for references and errors",
                                 "host libraries",
                                 "diagnosing",
                                 "recording rows",
                                 "writing reports",
                                 "making inputs",
                                 "computing references",
                                 "measuring errors",
                                 "searching for bugs"};
static_assert(phase_names.size() == static_cast<std::size_t>(Phase::searching) + 1);

std::array<std::atomic<double>, phase_names.size()> phase_seconds{};
thread_local PhaseTimer* innermost_timer = nullptr;

bool runs_in_background(Phase phase) { return phase >= Phase::inputs; }

}  // namespace

PhaseTimer::PhaseTimer(Phase phase) : phase_(phase), outer_(std::exchange(innermost_timer, this)) {
    if (outer_ == nullptr) return;
    outer_->book(since_);
    if (runs_in_background(outer_->phase_) && !runs_in_background(phase)) phase_ = outer_->phase_;
}

PhaseTimer::~PhaseTimer() {
    book(Clock::now());
    innermost_timer = outer_;
    if (outer_ != nullptr) outer_->since_ = since_;
}

void PhaseTimer::book(Clock::time_point now) {
    const std::chrono::duration<double> spent = now - std::exchange(since_, now);
    phase_seconds[static_cast<std::size_t>(phase_)] += spent.count();
}

std::vector<PhaseTotal> phase_totals() {
    std::vector<PhaseTotal> totals;
    totals.reserve(phase_names.size());
    for (std::size_t index = 0; index < phase_names.size(); ++index)
        totals.push_back(
            {phase_names[index], phase_seconds[index], runs_in_background(static_cast<Phase>(index))});
    return totals;
}

}  // namespace flagsweep

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/channel.hpp"

namespace flagsweep {

/// What a run spends its time on. Those from `inputs` on happen on other threads, beside the rest.
enum class Phase : std::uint8_t {
    planning,
    opening_device,
    reading_journal,
    awaiting_compiler,
    awaiting_inputs,
    uploading,
    running,
    reading_outputs,
    timing,
    awaiting_errors,
    host_libraries,
    diagnosing,
    recording,
    writing_reports,
    inputs,
    references,
    errors,
    searching,
};

/// Adds its lifetime to a phase. A timer inside another takes its time away from the outer one,
/// but what a thread in the background waits for is no wait of the run's.
class PhaseTimer {
public:
    explicit PhaseTimer(Phase phase);
    ~PhaseTimer();
    PhaseTimer(const PhaseTimer&) = delete;
    PhaseTimer& operator=(const PhaseTimer&) = delete;

private:
    void book(Clock::time_point now);

    Phase phase_;
    PhaseTimer* outer_;
    Clock::time_point since_ = Clock::now();
};

struct PhaseTotal {
    std::string_view name;
    double seconds = 0;
    bool in_background = false;
};

/// Of this process so far, summed over its threads.
std::vector<PhaseTotal> phase_totals();

}  // namespace flagsweep

#pragma once

#include <deque>
#include <functional>

#include "sweep/agenda.hpp"
#include "sweep/case_rows.hpp"

namespace flagsweep {

/// What a sweep needs of its caller. The functions are called from each device's thread.
struct SweepHooks {
    std::function<std::unique_ptr<Examiner>()> make_examiner;
    /// Stores a task's rows, and gives the stored ones.
    std::function<const std::vector<Row>&(RowsRecord)> store;
    /// Says that a device is gone while others go on, or that a build left something out.
    std::function<void(const std::string&)> warn;
};

/// Measures the agenda's work; each case runs whole on one device. Where a device is lost, the others
/// finish the remaining cases, and DeviceLost is thrown then.
void run_sweep(const Config& config, const Agenda& agenda, const SweepOptions& options,
               std::deque<Device>& devices, CompilePool& pool, Builds& builds, ProgramIds& programs,
               const SweepHooks& hooks);

}  // namespace flagsweep

#pragma once

#include <deque>
#include <functional>

#include "studies/sweep/pending_work.hpp"
#include "studies/sweep/result_writer.hpp"

namespace flagsweep {

/// Measures the pending work; each case runs whole on one device. Where a device is lost, the others
/// finish the remaining cases, and DeviceLost is thrown then.
void run_sweep(Session& session, const PendingWork& pending, const std::filesystem::path& outputs_folder,
               ResultWriter& writer);

}  // namespace flagsweep

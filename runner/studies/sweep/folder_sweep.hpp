#pragma once

#include "studies/sweep/result_writer.hpp"

namespace flagsweep {

/// One run of a config into its output folder: it measures what the folder lacks, and keeps the tables
/// current.
class FolderSweep {
public:
    /// Opens the journal, and says what there is to do. All arguments must outlive the object.
    FolderSweep(Session& session, const Config& config, const Plan& plan, const SweepOptions& options,
                SweepObserver& observer);

    void run();
    /// From any thread: writes the tables as they stand.
    void stop_early();

    /// Of the cases that this run took on.
    Rows rows() const { return journal_.results().rows_under(own_keys(pending_.record)); }
    const RunRecord& record() const { return *journal_.results().run; }

    /// Whether something was measured from files that are no longer the same. `reload` reads the config
    /// again.
    bool files_have_changed(const std::function<Config()>& reload) const;

private:
    PendingWork find_work(const Config& config, const Plan& plan);

    Session& session_;
    const SweepOptions& options_;
    SweepObserver& observer_;
    Journal journal_;
    PendingWork pending_;
    ResultWriter writer_;
};

/// The rows whose missed tolerance fails the run.
Rows gated_misses(const Rows& rows, const RunRecord& run);

bool run_fails(const Rows& rows, const RunRecord& run, bool fail_on_bugs);

}  // namespace flagsweep

#pragma once

#include "cases/toml/plan/plan.hpp"
#include "model/backend.hpp"
#include "model/shard.hpp"
#include "results/journal/journal.hpp"
#include "results/report/files.hpp"
#include "studies/sweep/program_ids.hpp"

namespace flagsweep {

struct SweepOptions {
    std::vector<std::string> kernels;  // empty: all
    std::optional<Shard> shard;
    std::filesystem::path outputs_folder;  // empty unless outputs are saved
    bool fresh = false;
    std::filesystem::path folder;
    ReportOptions report;
};

/// One variant or library in one case.
struct Task {
    std::string key;
    const Variant* variant = nullptr;
    const std::string* library = nullptr;
    const std::vector<Row>* kept = nullptr;  // an earlier run's rows, if they still hold
};

struct CaseTasks {
    const Case* planned = nullptr;
    std::vector<Task> tasks;
};

/// What a run has to do, given what its folder holds. It points into the plan and the journal.
struct PendingWork {
    RunRecord record;
    /// The cases with something to measure, in the order in which they run.
    std::vector<CaseTasks> work;
    std::size_t to_measure = 0;
    std::size_t kept = 0;
    /// Whether it goes on with a --fresh run that was stopped.
    bool resumes_fresh = false;
    /// Libraries that this back end or machine lacks, and settings that would spoil measurements.
    std::vector<std::string> notes;
};

/// Waits for the programs of stored rows, which a warm compile cache has.
PendingWork find_pending_work(const Config& config, const Plan& plan, const SweepOptions& options,
                              const DeviceInfo& device, Journal& journal, ProgramIds& programs);

/// Of the case's settings and files as the plan read them: equal in all shards of one sweep.
std::string inputs_id(const Case& planned, const RunSettings& settings);

/// What is stored beside a failed row. A failure stands only under the same deadlines.
std::vector<double> timeouts_of(const RunSettings& settings);

}  // namespace flagsweep

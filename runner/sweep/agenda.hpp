#pragma once

#include "journal/journal.hpp"
#include "model/backend.hpp"
#include "model/shard.hpp"
#include "plan/plan.hpp"

namespace flagsweep {

struct SweepOptions {
    std::vector<std::string> kernels;  // empty: all
    std::optional<Shard> shard;
    std::filesystem::path outputs_folder;  // empty unless outputs are saved
    bool fresh = false;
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
struct Agenda {
    RunRecord record;
    /// The cases with something to measure; those with the same inputs follow each other.
    std::vector<CaseTasks> work;
    std::size_t to_measure = 0;
    std::size_t kept = 0;
    /// Whether it goes on with a --fresh run that was stopped.
    bool resumes_fresh = false;
    /// Libraries that were asked for, and that this back end or machine lacks.
    std::vector<std::string> notes;
};

Agenda make_agenda(const Config& config, const Plan& plan, const SweepOptions& options,
                   const DeviceInfo& device, Journal& journal);

/// Equal where the case's rows would be, in one environment.
std::string inputs_id(const Case& planned, const RunSettings& settings);

/// What is stored beside a failed row. A failure stands only under the same deadlines.
std::vector<double> timeouts_of(const RunSettings& settings);

}  // namespace flagsweep

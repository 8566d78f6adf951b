#pragma once

#include <functional>

#include "journal/journal.hpp"
#include "plan/plan.hpp"
#include "sweep/case_rows.hpp"

namespace flagsweep {

struct SweepOptions {
    std::vector<std::string> kernels;      // empty: all
    std::filesystem::path outputs_folder;  // empty unless outputs are saved
    bool fresh = false;
};

/// The order of work: which rows are still to be measured, and when.
class Sweep {
public:
    /// `plan` and `device` must outlive the object.
    Sweep(const Config& config, const Plan& plan, SweepOptions options, Device& device,
          const Results& earlier);

    /// The record that starts this run in the journal.
    const RunRecord& record() const { return record_; }
    /// Variants and libraries to measure, and those whose earlier rows still hold.
    std::size_t to_measure() const { return to_measure_; }
    std::size_t kept() const { return kept_; }
    /// Libraries that were asked for, and that this back end or machine lacks.
    const std::vector<std::string>& notes() const { return notes_; }

    /// Calls `finished` with each key and its rows.
    void run(const Examiner& examine, const std::function<void(const std::string&, Outcome)>& finished);

private:
    struct Task {
        std::string key;
        const Variant* variant = nullptr;
        std::string library;
        bool wanted = true;  // a kept baseline still runs, for the others to be compared with
    };
    struct CaseTasks {
        const Case* planned;
        std::vector<Task> tasks;
    };

    std::vector<Task> tasks_of(const Case& planned);
    bool can_run(const std::string& library, const Case& planned);
    bool still_holds(const Results& earlier, const std::string& key) const;

    const Config& config_;
    SweepOptions options_;
    Device& device_;
    RunRecord record_;
    std::vector<CaseTasks> work_;
    std::vector<std::string> notes_;
    std::size_t to_measure_ = 0;
    std::size_t kept_ = 0;
};

}  // namespace flagsweep

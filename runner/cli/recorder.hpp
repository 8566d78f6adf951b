#pragma once

#include <mutex>

#include "cli/progress.hpp"
#include "journal/journal.hpp"
#include "report/files.hpp"
#include "sweep/case_rows.hpp"

namespace flagsweep {

/// Keeps a run's journal, tables and progress up to date. Safe to call from two threads.
class Recorder {
public:
    Recorder(Journal& journal, std::filesystem::path folder, ReportOptions options, std::size_t total);

    void record(const std::string& key, Outcome outcome);

    /// Writes the tables for the last time; whatever is recorded later stays in the journal alone.
    void close();

    bool kernels_printed() const { return printed_bytes_ > 0; }
    std::filesystem::path printed_path() const { return folder_ / "kernel_output.txt"; }

private:
    void refresh_tables();

    std::mutex mutex_;
    Journal& journal_;
    std::filesystem::path folder_;
    ReportOptions options_;
    Progress progress_;
    Clock::time_point refreshed_ = Clock::now();
    double refresh_interval_s_ = 0;
    std::size_t printed_bytes_ = 0;
    bool closed_ = false;
};

}  // namespace flagsweep

#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "results/report/files.hpp"
#include "studies/sweep/pending_work.hpp"

namespace flagsweep {

/// Where a sweep tells the user how it goes. Calls come from any thread, one at a time.
class SweepObserver {
public:
    virtual ~SweepObserver() = default;
    virtual void start(std::size_t to_measure) = 0;
    virtual void advance(const Row& finished) = 0;
    virtual void finish() = 0;
    virtual void say(const std::string& text) = 0;
};

/// Keeps a run's journal, tables and progress up to date. Any thread may call it.
class ResultWriter {
public:
    /// Starts the run in the journal.
    ResultWriter(Journal& journal, const PendingWork& pending, std::filesystem::path folder,
                 ReportOptions options, std::vector<double> timeouts_s, SweepObserver& observer);

    /// Gives the stored rows.
    const std::vector<Row>& record(RowsRecord record);

    /// Stores the run's record again with these, if there are any.
    void add_late_headers(NamedTexts headers);

    void say(const std::string& text);

    /// Writes the tables for the last time; whatever is recorded later stays in the journal alone.
    void close();

    bool kernels_printed() const { return printed_bytes_ > 0; }
    std::filesystem::path printed_path() const { return folder_ / "kernel_output.txt"; }

private:
    void write_files(ReportStage stage);
    void write_printed();
    void refresh_now_and_then(const std::stop_token& stop);

    std::mutex mutex_;
    Journal& journal_;
    std::filesystem::path folder_;
    ReportOptions options_;
    std::vector<double> timeouts_s_;
    SweepObserver& observer_;
    std::size_t printed_bytes_ = 0;
    bool tables_are_behind_ = false;
    bool closed_ = false;
    std::jthread refresher_;
};

}  // namespace flagsweep

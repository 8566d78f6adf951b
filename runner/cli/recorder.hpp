#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/progress.hpp"
#include "report/files.hpp"
#include "sweep/agenda.hpp"

namespace flagsweep {

/// Keeps a run's journal, tables and progress up to date. Any thread may call it.
class Recorder {
public:
    /// Starts the run in the journal.
    Recorder(Journal& journal, const Agenda& agenda, std::filesystem::path folder, ReportOptions options,
             std::vector<double> timeouts_s);

    /// Gives the stored rows.
    const std::vector<Row>& record(RowsRecord record);

    /// Stores the run's record again with these, if there are any.
    void add_late_headers(NamedTexts headers);

    /// A remark, clear of the progress bar.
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
    Progress progress_;
    std::size_t printed_bytes_ = 0;
    bool tables_are_behind_ = false;
    bool closed_ = false;
    std::jthread refresher_;
};

}  // namespace flagsweep

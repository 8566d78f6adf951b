#pragma once

#include <filesystem>
#include <string>

#include "results/journal/journal.hpp"
#include "results/report/csv.hpp"

namespace flagsweep {

struct ReportOptions {
    std::string metric = default_metric;
    CsvDialect dialect = CsvDialect::decimal_point;
};

enum class ReportStage : std::uint8_t {
    /// During a run: quick. Removes the workbook, which would be stale, and does nothing while another
    /// process writes the folder's reports.
    refresh,
    /// Everything, after any other writer has finished.
    complete,
};

/// Replaces the tables and reports in the output folder, each atomically. Throws MachineError.
void write_reports(const Results& results, const std::filesystem::path& folder, const ReportOptions& options,
                   ReportStage stage);

/// Reads the folder's journal and writes everything. A run that is going on cannot write in between, so its
/// newer tables are never replaced by older ones. Throws as read_results and write_reports do.
Results rewrite_reports(const std::filesystem::path& folder, const ReportOptions& options);

std::filesystem::path page_path(const std::filesystem::path& folder);

/// Like rewrite_reports, for the page alone.
void rewrite_page(const std::filesystem::path& folder);

/// The page of a folder's searches and traces, unless it has a journal. `about` names the config and the
/// machine.
bool write_page_without_run(const std::filesystem::path& folder, RunRecord about);

}  // namespace flagsweep

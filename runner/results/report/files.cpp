#include "results/report/files.hpp"

#include <unistd.h>

#include <future>

#include "base/files.hpp"
#include "results/report/analysis_sheets.hpp"
#include "results/report/folder_lock.hpp"
#include "results/report/html/page.hpp"
#include "results/report/result_sheets.hpp"
#include "results/report/search_table.hpp"
#include "results/report/workbook/about_sheets.hpp"
#include "results/report/workbook/workbook.hpp"

namespace flagsweep {
namespace {

/// The workbook takes longer than all the rest, so it is written beside them.
std::future<void> start_workbook(const std::filesystem::path& path, const Results& results,
                                 const Analysis& analysis, std::vector<Sheet> sheets) {
    Sheet legend = legend_sheet(sheets);
    sheets.insert(sheets.begin(), answer_sheet(results, analysis));
    sheets.insert(sheets.end(), {environment_sheet(results), std::move(legend)});
    return std::async(std::launch::async,
                      [path, sheets = std::move(sheets)] { write_workbook(path, sheets); });
}

void write_while_locked(const Results& results, const std::filesystem::path& folder,
                        const ReportOptions& options, ReportStage stage) {
    const Analysis analysis = analyse_with_searches(results.rows(), results.run.value(), folder);
    const std::vector<Sheet> sheets{
        summary_sheet(analysis),          error_matrix(analysis.rows, options.metric),
        throughput_matrix(analysis.rows), attribution_sheet(analysis),
        diagnoses_sheet(analysis),        distinct_results_sheet(analysis),
        results_sheet(analysis.rows)};
    // First, so that no crash can leave the old workbook beside new tables.
    const std::filesystem::path workbook_path = folder / "report.xlsx";
    unlink(workbook_path.c_str());
    std::future<void> workbook;
    if (stage == ReportStage::complete) workbook = start_workbook(workbook_path, results, analysis, sheets);
    for (const Sheet& sheet : sheets)
        replace_file(folder / (sheet.name + ".csv"), render_csv(sheet, options.dialect));
    replace_file(page_path(folder), html::render_page(results, analysis, folder));
    if (workbook.valid()) workbook.get();
}

void write_page(const Results& results, const std::filesystem::path& folder) {
    const Analysis analysis = analyse_with_searches(results.rows(), results.run.value(), folder);
    replace_file(page_path(folder), html::render_page(results, analysis, folder));
}

}  // namespace

void write_reports(const Results& results, const std::filesystem::path& folder, const ReportOptions& options,
                   ReportStage stage) {
    const FolderLock lock(
        folder, stage == ReportStage::refresh ? FolderLock::IfTaken::give_up : FolderLock::IfTaken::wait);
    if (!lock.gave_up()) write_while_locked(results, folder, options, stage);
}

Results rewrite_reports(const std::filesystem::path& folder, const ReportOptions& options) {
    const FolderLock lock(folder, FolderLock::IfTaken::wait);
    Results results = read_results(folder);
    write_while_locked(results, folder, options, ReportStage::complete);
    return results;
}

std::filesystem::path page_path(const std::filesystem::path& folder) { return folder / "report.html"; }

void rewrite_page(const std::filesystem::path& folder) {
    const FolderLock lock(folder, FolderLock::IfTaken::wait);
    write_page(read_results(folder), folder);
}

bool write_page_without_run(const std::filesystem::path& folder, RunRecord about) {
    const FolderLock lock(folder, FolderLock::IfTaken::wait);
    if (std::filesystem::exists(journal_path(folder))) return false;
    write_page({.run = std::move(about)}, folder);
    return true;
}

}  // namespace flagsweep

#include "cli/recorder.hpp"

#include <fmt/core.h>

#include <fstream>

namespace flagsweep {
namespace {

constexpr double shortest_refresh_s = 5;
constexpr std::size_t most_printed_bytes = std::size_t{16} << 20;

}  // namespace

Recorder::Recorder(Journal& journal, std::filesystem::path folder, ReportOptions options, std::size_t total)
    : journal_(journal), folder_(std::move(folder)), options_(std::move(options)), progress_(total) {}

void Recorder::record(const std::string& key, Outcome outcome) {
    const std::lock_guard lock(mutex_);
    const Row& row = outcome.rows.front();
    if (!closed_) progress_.advance(row);
    if (!outcome.printed.empty() && printed_bytes_ < most_printed_bytes) {
        std::ofstream(printed_path(), printed_bytes_ == 0 ? std::ios::trunc : std::ios::app)
            << fmt::format("== {}: {}\n{}\n", row.case_name, row.variant, outcome.printed);
        printed_bytes_ += outcome.printed.size();
    }
    journal_.append(RowsRecord{key, std::move(outcome.rows)});
    if (!closed_ && seconds_since(refreshed_) > std::max(shortest_refresh_s, refresh_interval_s_))
        refresh_tables();
}

void Recorder::refresh_tables() {
    const auto start = Clock::now();
    write_reports(journal_.results(), folder_, options_,
                  closed_ ? ReportStage::complete : ReportStage::refresh);
    refresh_interval_s_ = 50 * seconds_since(start);  // however long the tables grow, they cost 2% of the run
    refreshed_ = Clock::now();
}

void Recorder::close() {
    const std::lock_guard lock(mutex_);
    progress_.clear();
    if (!std::exchange(closed_, true)) refresh_tables();
}

}  // namespace flagsweep

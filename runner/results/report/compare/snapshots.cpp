#include "results/report/compare/snapshots.hpp"

#include <fmt/format.h>

#include <cmath>

#include "results/journal/journal.hpp"
#include "results/report/cell_text.hpp"
#include "results/report/result_sheets.hpp"
#include "results/report/saved_table.hpp"

namespace flagsweep {
namespace {

/// As a table would give it back, so that a journal's rows match a table's.
std::string as_saved(const std::string& name) { return std::string(unguarded(well_formed(name))); }

std::optional<Figure> exactly(std::optional<double> value) {
    return value ? std::optional(Figure{*value}) : std::nullopt;
}

Snapshot snapshot_of(const Results& results, const std::string& metric) {
    const RunRecord& run = results.run.value();
    Snapshot snapshot{
        .environment = run.environment, .config_text = run.config_text, .pending = results.pending()};
    if (!run.settings.empty())
        snapshot.environment.emplace_back("set", fmt::to_string(fmt::join(run.settings, " ")));
    for (const Row* row : results.rows()) {
        SnapshotRow& taken =
            snapshot.rows.emplace_back(SnapshotRow{.kernel = row->kernel,
                                                   .case_name = as_saved(row->case_name),
                                                   .output = as_saved(row->output),
                                                   .variant = as_saved(row->variant),
                                                   .backend = row->backend,
                                                   .device = row->device,
                                                   .status = row->status,
                                                   .message = row->message,
                                                   .code_id = row->code_id,
                                                   .result_id = row->result_id,
                                                   .deterministic = row->deterministic,
                                                   .error = exactly(shown_error(*row, metric)),
                                                   .timing_warning = row->conditions.warning()});
        if (!row->timing) continue;
        taken.time_us = exactly(row->timing->median_us);
        taken.time_noise = exactly(row->timing->noise);
        taken.samples = static_cast<double>(row->timing->samples);
    }
    return snapshot;
}

/// Fills a snapshot a column at a time, and notes the columns that the file lacks.
class SnapshotReader {
public:
    SnapshotReader(const SavedTable& table, Snapshot& snapshot) : table_(table), snapshot_(snapshot) {
        snapshot.rows.resize(table.rows());
    }

    /// Calls read(row, line, column) for each line.
    template <typename Read>
    void each_in(const std::string& key, Read read) {
        const auto column = table_.column(key);
        if (!column) snapshot_.lacking.push_back(key);
        for (std::size_t line = 0; column && line < table_.rows(); ++line)
            read(snapshot_.rows[line], line, *column);
    }

    void read_texts(const std::string& key, std::string SnapshotRow::*member) {
        each_in(key, [&](SnapshotRow& row, std::size_t line, std::size_t column) {
            row.*member = table_.text(line, column);
        });
    }

    /// A name that was mangled would make its row seem missing.
    void read_names(const std::string& key, std::string SnapshotRow::*member) {
        each_in(key, [&](SnapshotRow& row, std::size_t line, std::size_t column) {
            row.*member = table_.text(line, column);
            if ((row.*member).empty()) throw table_.error_at(line, column, "but every row needs one");
            if (well_formed(row.*member) != row.*member)
                throw table_.error_at(line, column, "which is not UTF-8; save the file as \"CSV UTF-8\"");
        });
    }

    void read_statuses() {
        each_in("status", [&](SnapshotRow& row, std::size_t line, std::size_t column) {
            row.status = parse_status(lower_case(table_.text(line, column)));
            if (!row.status) throw table_.error_at(line, column, "which is no status");
        });
    }

    /// A figure is good to half of its last place. But a column that shows all of a double somewhere was
    /// not rounded to be shown, and a bare 0 is as fine as the finest of its neighbours.
    void read_figures(const std::string& key, std::optional<Figure> SnapshotRow::*member) {
        constexpr int spreadsheet_digits = 15;
        int most_digits = 0;
        double finest = 1;
        each_in(key, [&](SnapshotRow& row, std::size_t line, std::size_t column) {
            const auto number = table_.number(line, column);
            if (!number || std::isnan(number->value)) return;
            if (number->value < 0) throw table_.error_at(line, column, "but cannot be negative");
            row.*member = Figure{number->value, number->last_place / 2};
            most_digits = std::max(most_digits, number->digits);
            if (number->last_place > 0) finest = std::min(finest, number->last_place);
        });
        const bool is_count = result_column(key).heading.kind == ColumnKind::count;
        for (SnapshotRow& row : snapshot_.rows) {
            std::optional<Figure>& figure = row.*member;
            if (!figure || std::isinf(figure->value)) continue;
            if (is_count)
                figure->slack = 0;
            else if (figure->value == 0)
                figure->slack = most_digits < spreadsheet_digits ? finest / 2 : 0;
            else if (most_digits >= spreadsheet_digits)
                figure->slack = std::max(std::min(figure->slack, finest / 2), figure->value * 1e-14);
        }
    }

    /// As shown_error has it.
    void read_errors(const std::string& metric) {
        read_figures(metric, &SnapshotRow::error);
        const Row mismatched{.error = ErrorStatistics{.nonfinite_mismatches = 1}};
        if (snapshot_.lacks(metric) || shown_error(mismatched, metric) != HUGE_VAL) return;
        each_in("nonfinite_mismatches", [&](SnapshotRow& row, std::size_t line, std::size_t column) {
            if (const auto count = table_.number(line, column); count && count->value > 0)
                row.error = Figure{HUGE_VAL};
        });
    }

private:
    const SavedTable& table_;
    Snapshot& snapshot_;
};

/// All that a table says of the environment.
NamedTexts environment_in(const std::vector<SnapshotRow>& rows) {
    const auto on_device = std::ranges::find_if(
        rows, [](const SnapshotRow& row) { return !row.backend.empty() && row.backend != "host"; });
    const auto on_host = std::ranges::find(rows, "host", &SnapshotRow::backend);
    NamedTexts environment;
    if (on_device != rows.end())
        environment = {{"backend", on_device->backend}, {"device", on_device->device}};
    if (on_host != rows.end()) environment.emplace_back("processor", on_host->device);
    return environment;
}

Snapshot snapshot_in_table(const std::filesystem::path& path, const std::string& metric) {
    std::vector<std::string> number_columns;
    for (const auto& column : result_columns()) {
        using enum ColumnKind;
        const ColumnKind kind = column.heading.kind;
        if (kind == error || kind == quantity || kind == ratio || kind == share)
            number_columns.push_back(column.heading.key);
    }
    const SavedTable table(path, {"case", "variant"}, number_columns);
    Snapshot snapshot;
    SnapshotReader reader(table, snapshot);
    reader.read_names("case", &SnapshotRow::case_name);
    reader.read_names("output", &SnapshotRow::output);
    reader.read_names("variant", &SnapshotRow::variant);
    reader.read_texts("kernel", &SnapshotRow::kernel);
    reader.read_texts("backend", &SnapshotRow::backend);
    reader.read_texts("device", &SnapshotRow::device);
    reader.read_texts("message", &SnapshotRow::message);
    reader.read_texts("code_id", &SnapshotRow::code_id);
    reader.read_texts("result_id", &SnapshotRow::result_id);
    reader.read_texts("timing_warning", &SnapshotRow::timing_warning);
    reader.read_statuses();
    reader.read_errors(metric);
    reader.read_figures("time_us", &SnapshotRow::time_us);
    reader.read_figures("time_noise", &SnapshotRow::time_noise);
    reader.each_in("samples", [&](SnapshotRow& row, std::size_t line, std::size_t column) {
        if (const auto count = table.number(line, column)) row.samples = count->value;
    });
    reader.each_in("deterministic", [&](SnapshotRow& row, std::size_t line, std::size_t column) {
        row.deterministic = table.truth(line, column);
    });
    snapshot.environment = environment_in(snapshot.rows);
    return snapshot;
}

Snapshot snapshot_at(const std::filesystem::path& path, const std::string& metric) {
    if (!std::filesystem::is_directory(path)) return snapshot_in_table(path, metric);
    if (!std::filesystem::exists(journal_path(path)) && std::filesystem::exists(path / "results.csv"))
        return snapshot_in_table(path / "results.csv", metric);
    Results results = read_results(path);
    results.drop_outdated();
    Snapshot snapshot = snapshot_of(results, metric);
    snapshot.damaged_lines = results.damaged_lines;
    return snapshot;
}

}  // namespace

Snapshot read_snapshot(const std::filesystem::path& path, const std::string& metric) {
    Snapshot snapshot = snapshot_at(path, metric);
    snapshot.name = path;
    snapshot.metric = metric;
    return snapshot;
}

}  // namespace flagsweep

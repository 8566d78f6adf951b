#include <fmt/core.h>

#include <cmath>

#include "base/files.hpp"
#include "cli/commands.hpp"
#include "results/report/cell_text.hpp"
#include "results/report/compare/comparison_report.hpp"
#include "results/report/compare/snapshots.hpp"

namespace flagsweep {
namespace {

/// "1.05" and "5%" are the same gate. A bare 0.05 could be meant either way.
std::optional<double> gate_from(const char* option, const std::optional<std::string>& text) {
    if (!text) return std::nullopt;
    const bool is_percentage = text->ends_with('%');
    const std::string digits = text->substr(0, text->size() - (is_percentage ? 1 : 0));
    const double number = is_finite_number(digits) ? std::strtod(digits.c_str(), nullptr) : NAN;
    const double ratio = is_percentage ? 1 + number / 100 : number;
    if (ratio >= 1) return ratio;
    throw InputError(fmt::format(
        "{} takes a ratio of at least 1, such as 1.05, or an increase, such as 5%; got '{}'", option, *text));
}

/// A comparison that could not fail must not pass.
void require_comparable(const Snapshot& snapshot, const Gates& gates) {
    const auto require_column = [&](const std::string& column, const char* option) {
        if (snapshot.lacks(column))
            throw InputError({snapshot.name}, fmt::format("{} needs the column '{}'", option, column));
    };
    if (gates.max_slowdown) require_column("time_us", "--max-slowdown");
    if (gates.max_error_ratio) require_column(snapshot.metric, "--max-error-ratio");
    if (snapshot.lacks("status") && snapshot.lacks("result_id") && snapshot.lacks(snapshot.metric) &&
        snapshot.lacks("time_us"))
        throw InputError(
            {snapshot.name},
            fmt::format("there is nothing to compare: no column is 'status', 'result_id', '{}' or 'time_us'",
                        snapshot.metric));
}

std::filesystem::path comparison_path(const CommandLine& line) {
    namespace fs = std::filesystem;
    const fs::path out = line.folder;
    if (out.empty())
        return (fs::is_directory(line.new_run) ? fs::path(line.new_run)
                                               : fs::path(line.new_run).parent_path()) /
               "compare.csv";
    return out.extension() == ".csv" && !fs::is_directory(out) ? out : out / "compare.csv";
}

void refuse_to_overwrite(const std::filesystem::path& table, const std::filesystem::path& input) {
    std::error_code absent;
    if (std::filesystem::equivalent(
            table, std::filesystem::is_directory(input) ? input / "results.csv" : input, absent))
        throw InputError(
            fmt::format("the comparison would overwrite '{}'; choose another --out", table.string()));
}

}  // namespace

ExitStatus compare_command(const CommandLine& line) {
    const Gates gates{gate_from("--max-slowdown", line.max_slowdown),
                      gate_from("--max-error-ratio", line.max_error_ratio)};
    const std::filesystem::path table = comparison_path(line);
    refuse_to_overwrite(table, line.old_run);
    refuse_to_overwrite(table, line.new_run);
    const Snapshot before = read_snapshot(line.old_run, line.report.metric);
    const Snapshot after = read_snapshot(line.new_run, line.report.metric);
    for (const Snapshot* run : {&before, &after}) note(damage_note(run->name, run->damaged_lines));
    require_comparable(before, gates);
    require_comparable(after, gates);
    if (before.rows.empty()) throw InputError({before.name}, "there are no rows to compare with");

    const Comparison comparison = compare(before, after, gates);
    show(describe_comparison(comparison, before, after, gates));
    if (table.has_parent_path()) std::filesystem::create_directories(table.parent_path());
    replace_file(table, render_csv(comparison_sheet(comparison), line.report.dialect));
    show(fmt::format("The table is {}\n", table.string()));
    return comparison.regressions() > 0 ? rows_failed : all_well;
}

}  // namespace flagsweep

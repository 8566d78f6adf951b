#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "results/report/compare/comparison_report.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_change_lines = 12;

/// With as many digits as tell the two apart.
std::string from_to(double before, double after) {
    int digits = 3;
    while (digits < 17 && fmt::format("{:.{}g}", before, digits) == fmt::format("{:.{}g}", after, digits))
        ++digits;
    return fmt::format("{0:.{2}g} -> {1:.{2}g}", before, after, digits);
}

std::string change_phrase(Change change, const RowChange& item, const std::string& metric) {
    switch (change) {
        case Change::status:
            return fmt::format("{} -> {}", to_string(*item.before->status), to_string(*item.after->status));
        case Change::error:
            if (!item.after->error) return metric + " is gone";
            return fmt::format("{} {}", metric, from_to(item.before->error->value, item.after->error->value));
        case Change::slower:
        case Change::faster:
            if (!item.slowdown) return "its time is gone";
            return fmt::format("{:.2f} times as {} ({:.1f} -> {:.1f} us)",
                               std::max(*item.slowdown, 1 / *item.slowdown),
                               change == Change::slower ? "slow" : "fast", item.before->time_us->value,
                               item.after->time_us->value);
        case Change::determinism:
            return *item.after->deterministic ? "no longer varies" : "now varies from run to run";
        case Change::bits: return "other bits";
        case Change::missing:
        case Change::added: break;
    }
    return std::string(to_string(change));
}

/// The rows of one case and output that changed in the same ways.
struct AlikeRows {
    const RowChange* worst = nullptr;
    std::size_t count = 0;
};

std::vector<AlikeRows> alike_rows(const Comparison& comparison, bool regressions) {
    const auto size_of = [](const RowChange& item) {
        return item.changes.front() == Change::slower ? item.slowdown : item.error_ratio;
    };
    std::map<std::tuple<std::string_view, std::string_view, std::vector<Change>>, std::size_t> places;
    std::vector<AlikeRows> groups;
    for (const RowChange& item : comparison.rows) {
        if (item.is_regression() != regressions) continue;
        const auto [place, is_new] =
            places.try_emplace({item.row().case_name, item.row().output, item.changes}, groups.size());
        if (is_new) groups.push_back({&item});
        AlikeRows& group = groups[place->second];
        ++group.count;
        if (size_of(item) > size_of(*group.worst)) group.worst = &item;
    }
    std::ranges::stable_sort(groups, {}, [&](const AlikeRows& group) {
        return std::pair(group.worst->changes.front(), -size_of(*group.worst).value_or(1));
    });
    return groups;
}

std::string changes_text(const char* title, const std::vector<AlikeRows>& groups, const std::string& metric) {
    if (groups.empty()) return "";
    std::vector<std::vector<std::string>> lines;
    std::size_t left_out = 0;
    for (const auto& [worst, count] : groups) {
        if (lines.size() == most_change_lines) {
            left_out += count;
            continue;
        }
        std::vector<std::string> phrases;
        phrases.reserve(worst->changes.size());
        for (const Change change : worst->changes) phrases.push_back(change_phrase(change, *worst, metric));
        const SnapshotRow& row = worst->row();
        lines.push_back({"  " + row.case_name + (row.output.empty() ? "" : ": " + row.output),
                         row.variant + (count > 1 ? fmt::format(" (and {} more)", count - 1) : ""),
                         fmt::to_string(fmt::join(phrases, ", "))});
    }
    return fmt::format("{}\n{}{}\n", title, align_columns(lines),
                       left_out > 0 ? fmt::format("  and {}\n", count_of(left_out, "more row")) : "");
}

std::string environment_text(const Comparison& comparison, bool is_whole) {
    if (comparison.environment.empty())
        return is_whole ? "The environment and the config are the same.\n\n" : "";
    const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
    std::vector<std::vector<std::string>> lines;
    lines.reserve(comparison.environment.size());
    for (const auto& [name, before, after] : comparison.environment)
        lines.push_back({"  " + name, shown(before) + " -> " + shown(after)});
    return "Environment\n" + align_columns(lines) + '\n';
}

void add_notes_on(const Snapshot& snapshot, std::vector<std::string>& notes) {
    if (snapshot.pending > 0)
        notes.push_back(fmt::format("{} is unfinished: {} not measured yet", snapshot.name,
                                    count_of(snapshot.pending, "variant")));
    std::vector<std::string> lacking;
    for (const std::string& column :
         {std::string("status"), std::string("result_id"), snapshot.metric, std::string("time_us")}) {
        if (snapshot.lacks(column)) lacking.push_back(column);
    }
    if (!lacking.empty())
        notes.push_back(fmt::format("not compared, since {} lacks the column: {}", snapshot.name,
                                    fmt::join(lacking, ", ")));
}

std::vector<std::string> notes_on(const Comparison& comparison, const Gates& gates) {
    std::vector<std::string> notes;
    const auto note_rows = [&](std::size_t count, const char* text) {
        if (count > 0) notes.push_back(fmt::format("in {}, {}", count_of(count, "row"), text));
    };
    const auto has_changed = [&](const char* name) {
        return std::ranges::count(comparison.environment, name, &EnvironmentChange::name) > 0;
    };
    if (has_changed("backend"))
        notes.emplace_back("the back ends differ, and the emulator has no timings to compare");
    else if (comparison.timed_in_both > 0 && (has_changed("device") || has_changed("processor")))
        notes.emplace_back("the timings are from different hardware");
    else if (comparison.timed_in_both > 0 && has_changed("build"))
        notes.emplace_back("different builds of flagsweep timed the runs, which may shift short times");
    if (gates.max_slowdown && comparison.timed_in_both == 0)
        notes.emplace_back("no row was timed in both runs, so --max-slowdown checked nothing");
    note_rows(comparison.timed_in_one, "only one run has a timing");
    note_rows(comparison.suspect, "a timing is suspect (a throttled or shared GPU), and is not gated");
    note_rows(comparison.varying, "the bits differ, but vary from run to run anyway");
    note_rows(comparison.rounded_away,
              "the saved file is rounded too coarsely to tell whether a gate is missed");
    const auto any_row = [&](Change change, std::optional<double> RowChange::*ratio) {
        return std::ranges::any_of(comparison.rows, [&](const RowChange& item) {
            return std::ranges::count(item.changes, change) > 0 && item.*ratio > 1.0;
        });
    };
    if (!gates.max_error_ratio && any_row(Change::error, &RowChange::error_ratio))
        notes.emplace_back("a larger error is a regression only beyond --max-error-ratio, which is not set");
    if (!gates.max_slowdown && any_row(Change::slower, &RowChange::slowdown))
        notes.emplace_back("a slowdown is a regression only beyond --max-slowdown, which is not set");
    return notes;
}

std::string verdict_text(const Comparison& comparison, const Gates& gates) {
    const std::size_t regressions = comparison.regressions();
    std::vector<std::string> limits;
    if (gates.max_slowdown) limits.push_back(fmt::format("{:g} times the time", *gates.max_slowdown));
    if (gates.max_error_ratio) limits.push_back(fmt::format("{:g} times the error", *gates.max_error_ratio));
    return fmt::format("{} in both runs: {}, {}{}\n", count_of(comparison.in_both, "row"),
                       regressions == 0 ? "no regression" : count_of(regressions, "regression"),
                       comparison.rows.empty()
                           ? "no change"
                           : count_of(comparison.rows.size() - regressions, "other change"),
                       limits.empty() ? "" : fmt::format(" (gates: {})", fmt::join(limits, ", ")));
}

}  // namespace

std::string describe_comparison(const Comparison& comparison, const Snapshot& before, const Snapshot& after,
                                const Gates& gates) {
    std::string text = environment_text(comparison, before.config_text && after.config_text) +
                       changes_text("Regressions", alike_rows(comparison, true), after.metric) +
                       changes_text("Changes", alike_rows(comparison, false), after.metric);
    std::vector<std::string> notes = notes_on(comparison, gates);
    add_notes_on(before, notes);
    add_notes_on(after, notes);
    for (const std::string& note : notes) text += "note: " + note + '\n';
    return text + verdict_text(comparison, gates);
}

}  // namespace flagsweep

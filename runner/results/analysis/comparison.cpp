#include "results/analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/errors.hpp"

namespace flagsweep {
namespace {

// How far one run's median may lie from the long-run time, however tight its samples. Clocks, memory
// placement and, on a host, other work stay the same within a run, so the samples do not show them.
constexpr double device_drift = 0.01;
constexpr double device_drift_us = 0.5;
constexpr double host_drift = 0.25;
constexpr double assumed_noise = 0.05;

/// Equal bits have errors this far apart at most, where only the reference's last digits differ.
constexpr double reference_blur = 1.01;

/// The times that the row is compatible with.
Figure time_range(const SnapshotRow& row) {
    const double time = row.time_us->value;
    const double drift =
        row.backend == "host" ? host_drift * time : std::max(device_drift * time, device_drift_us);
    // A median's standard error is about the interquartile range over sqrt(n). Three of them keep false
    // alarms rare among many rows; half the range is the least, since neighbouring samples are alike.
    const double ranges = std::max(0.5, 3 / std::sqrt(std::max(row.samples.value_or(9), 1.0)));
    const double noise = row.time_noise ? row.time_noise->most() : assumed_noise;
    return {time, row.time_us->slack + drift + ranges * noise * time};
}

double ratio_of(double after, double before) { return after == before ? 1 : after / before; }

/// Whether the gate is missed however the figures were rounded.
bool misses(const std::optional<double>& gate, const Figure& before, const Figure& after) {
    return gate && ratio_of(after.least(), before.most()) > *gate;
}

/// 0 passed, 1 ran but missed its tolerance, 2 failed.
int gravity_of(Status status) {
    return status == Status::ok ? 0 : status == Status::out_of_tolerance ? 1 : 2;
}

/// Works out one pair's changes, and tallies what it cannot judge.
class PairJudge {
public:
    PairJudge(const SnapshotRow& before, const SnapshotRow& after, const Gates& gates, Comparison& tally)
        : before_(before), after_(after), gates_(gates), tally_(tally), found_{&before, &after} {}

    RowChange judge(bool both_have_errors, bool both_have_times) {
        judge_status();
        if (both_have_errors) judge_error();
        if (both_have_times) judge_time();
        judge_bits();
        const auto rest = found_.changes.begin() + static_cast<std::ptrdiff_t>(found_.regressions);
        std::sort(found_.changes.begin(), rest);
        std::sort(rest, found_.changes.end());
        if (is_rounded_away_ && !found_.is_regression()) ++tally_.rounded_away;
        return std::move(found_);
    }

private:
    void add(Change change, bool is_regression) {
        found_.changes.insert(is_regression ? found_.changes.begin() : found_.changes.end(), change);
        if (is_regression) ++found_.regressions;
    }

    bool has_same_bits() const { return !before_.result_id.empty() && before_.result_id == after_.result_id; }
    bool varies() const { return before_.deterministic == false || after_.deterministic == false; }
    bool has_failed() const {
        return std::max(gravity_of(before_.status.value_or(Status::ok)),
                        gravity_of(after_.status.value_or(Status::ok))) == 2;
    }

    /// A column of bare zeros is an exact kernel's, unless equal bits show that it was rounded to nothing.
    Figure error_of(const SnapshotRow& row) const {
        const bool is_bare_zero = row.error->value == 0 && row.error->slack >= 0.5;
        return is_bare_zero && !has_same_bits() ? Figure{} : *row.error;
    }

    void judge_status() {
        if (!before_.status || !after_.status || before_.status == after_.status) return;
        add(Change::status, gravity_of(*after_.status) > gravity_of(*before_.status));
        if (after_.status != Status::ok && !after_.message.empty()) found_.notes.push_back(after_.message);
    }

    void judge_bits() {
        if (before_.deterministic && after_.deterministic && before_.deterministic != after_.deterministic)
            add(Change::determinism, false);
        if (before_.result_id.empty() || after_.result_id.empty() || has_same_bits()) return;
        if (varies())
            ++tally_.varying;
        else
            add(Change::bits, false);
    }

    void judge_error() {
        if (before_.error && !after_.error && !has_failed()) {
            // An unchecked row must not pass a gate.
            add(Change::error, gates_.max_error_ratio.has_value());
            found_.notes.emplace_back("its error is no longer measured");
        }
        if (!before_.error || !after_.error) return;
        const Figure before = error_of(before_);
        const Figure after = error_of(after_);
        found_.error_ratio = ratio_of(after.value, before.value);
        const double blur = has_same_bits() ? reference_blur : 1;
        const bool has_grown = after.least() > before.most() * blur;
        const bool has_moved = has_grown || before.least() > after.most() * blur;
        const bool is_regression = has_grown && misses(gates_.max_error_ratio, before, after);
        if (is_regression || (has_moved && !varies())) add(Change::error, is_regression);
        if (is_regression && varies()) found_.notes.emplace_back("its result varies from run to run");
        const bool may_differ = !has_same_bits() || (before.value == 0 && after.least() > 0);
        is_rounded_away_ |= may_differ && gates_.max_error_ratio &&
                            ratio_of(after.most(), before.least()) > *gates_.max_error_ratio * reference_blur;
    }

    void judge_time() {
        if (before_.time_us.has_value() != after_.time_us.has_value() && !has_failed()) ++tally_.timed_in_one;
        if (before_.time_us && !after_.time_us && !has_failed() && gates_.max_slowdown) {
            add(Change::slower, true);
            found_.notes.emplace_back("its time is no longer measured");
        }
        if (!before_.time_us || !after_.time_us) return;
        ++tally_.timed_in_both;
        found_.slowdown = ratio_of(after_.time_us->value, before_.time_us->value);
        const std::string& warning =
            after_.timing_warning.empty() ? before_.timing_warning : after_.timing_warning;
        if (!warning.empty()) ++tally_.suspect;
        const Figure before = time_range(before_);
        const Figure after = time_range(after_);
        if (after.least() > before.most()) {
            add(Change::slower,
                warning.empty() && misses(gates_.max_slowdown, *before_.time_us, *after_.time_us));
            if (!warning.empty()) found_.notes.push_back("a timing is suspect: " + warning);
            is_rounded_away_ |=
                warning.empty() && gates_.max_slowdown && found_.slowdown > gates_.max_slowdown;
        } else if (after.most() < before.least() && warning.empty()) {
            add(Change::faster, false);
        }
    }

    const SnapshotRow& before_;
    const SnapshotRow& after_;
    const Gates& gates_;
    Comparison& tally_;
    RowChange found_;
    bool is_rounded_away_ = false;
};

using RowKey = std::array<std::string_view, 3>;

RowKey key_of(const SnapshotRow& row, bool by_output) {
    return {row.case_name, by_output ? std::string_view(row.output) : std::string_view(), row.variant};
}

std::map<RowKey, const SnapshotRow*> rows_by_key(const Snapshot& snapshot, bool by_output) {
    std::map<RowKey, const SnapshotRow*> rows;
    for (const SnapshotRow& row : snapshot.rows) {
        if (!rows.emplace(key_of(row, by_output), &row).second)
            throw InputError(
                {snapshot.name},
                fmt::format("two rows have the case '{}' and the variant '{}'{}", row.case_name, row.variant,
                            by_output ? fmt::format(" for the output '{}'", row.output)
                                      : "; both tables need the column 'output' to tell them apart"));
    }
    return rows;
}

/// The first line that differs, of each text.
EnvironmentChange first_difference(std::string_view before, std::string_view after) {
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
    const std::size_t start = before.substr(0, same).rfind('\n') + 1;
    const auto line_in = [&](std::string_view text) {
        return std::string(text.substr(start, text.find('\n', start) - start));
    };
    return {fmt::format("config, from line {}", std::ranges::count(before.substr(0, start), '\n') + 1),
            line_in(before), line_in(after)};
}

std::vector<EnvironmentChange> environment_changes(const Snapshot& before, const Snapshot& after) {
    std::vector<EnvironmentChange> changes;
    for (const auto& [name, value] : before.environment) changes.push_back({name, value});
    for (const auto& [name, value] : after.environment) {
        auto known = std::ranges::find(changes, name, &EnvironmentChange::name);
        (known == changes.end() ? changes.emplace_back(EnvironmentChange{name}) : *known).after = value;
    }
    const bool are_whole = before.config_text && after.config_text;
    std::erase_if(changes, [&](const EnvironmentChange& change) {
        return change.before == change.after ||
               (!are_whole && (change.before.empty() || change.after.empty()));
    });
    if (are_whole && before.config_text != after.config_text)
        changes.push_back(first_difference(*before.config_text, *after.config_text));
    return changes;
}

}  // namespace

std::string_view to_string(Change change) {
    constexpr std::array names{"missing",     "status", "error",  "slower",
                               "determinism", "bits",   "faster", "added"};
    return names.at(static_cast<std::size_t>(change));
}

std::size_t Comparison::regressions() const { return std::ranges::count_if(rows, &RowChange::is_regression); }

Comparison compare(const Snapshot& before, const Snapshot& after, const Gates& gates) {
    const auto both_have = [&](std::string_view column) {
        return !before.lacks(column) && !after.lacks(column);
    };
    const bool by_output = both_have("output");
    const auto old_rows = rows_by_key(before, by_output);
    const auto new_rows = rows_by_key(after, by_output);
    Comparison comparison{.environment = environment_changes(before, after)};
    for (const SnapshotRow& row : before.rows) {
        const auto match = new_rows.find(key_of(row, by_output));
        if (match == new_rows.end()) {
            comparison.rows.push_back({.before = &row, .changes = {Change::missing}, .regressions = 1});
            if (after.pending > 0) comparison.rows.back().notes.emplace_back("the new run is unfinished");
            continue;
        }
        ++comparison.in_both;
        RowChange change = PairJudge(row, *match->second, gates, comparison)
                               .judge(both_have(after.metric), both_have("time_us"));
        if (!change.changes.empty()) comparison.rows.push_back(std::move(change));
    }
    for (const SnapshotRow& row : after.rows) {
        if (!old_rows.contains(key_of(row, by_output)))
            comparison.rows.push_back({.after = &row, .changes = {Change::added}});
    }
    std::ranges::stable_sort(comparison.rows, {}, [](const RowChange& change) {
        return std::pair(!change.is_regression(), change.changes.front());
    });
    return comparison;
}

}  // namespace flagsweep

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/snapshot.hpp"

namespace flagsweep {

/// Upper limits on the new run's figure over the old run's. Without its gate, a change is only reported.
struct Gates {
    std::optional<double> max_slowdown;
    std::optional<double> max_error_ratio;
};

/// The gravest first.
enum class Change : std::uint8_t { missing, status, error, slower, determinism, bits, faster, added };

std::string_view to_string(Change change);

struct RowChange {
    const SnapshotRow* before = nullptr;  // null if the row was added
    const SnapshotRow* after = nullptr;   // null if it is missing
    /// Those that are regressions lead; within each part the gravest does.
    std::vector<Change> changes;
    std::size_t regressions = 0;  // how many of them
    std::optional<double> error_ratio;
    std::optional<double> slowdown;
    std::vector<std::string> notes;

    const SnapshotRow& row() const { return after != nullptr ? *after : *before; }
    bool is_regression() const { return regressions > 0; }
};

struct EnvironmentChange {
    std::string name;
    std::string before;
    std::string after;
};

/// It points into the snapshots.
struct Comparison {
    std::vector<EnvironmentChange> environment;
    /// The rows that changed: regressions first, and then by their gravest change.
    std::vector<RowChange> rows;
    std::size_t in_both = 0;
    std::size_t timed_in_both = 0;
    // Of the rows in both, how many could not be judged in full.
    std::size_t varying = 0;       // their bits differ from run to run anyway
    std::size_t suspect = 0;       // a timing has a warning
    std::size_t timed_in_one = 0;  // although neither failed
    std::size_t rounded_away = 0;  // a gate may be missed, but a saved file's rounding hides it

    std::size_t regressions() const;
};

/// Rows are matched by case, output and variant. Throws InputError where that leaves two alike.
Comparison compare(const Snapshot& before, const Snapshot& after, const Gates& gates);

}  // namespace flagsweep

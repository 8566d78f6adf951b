#pragma once

#include "engine/case_runner.hpp"

namespace flagsweep {

/// One run: a judgement for each output, in the case's order.
using Reading = std::vector<Judgement>;

Reading reading_of(const Measurement& measurement);

/// An error or difference column, or `beyond_tolerance`: the elements beyond `atol` and `rtol`.
std::optional<double> column_value(const Judgement& judgement, const std::string& column);

/// The largest value of a column over several runs.
std::optional<double> worst_value(const std::vector<Reading>& runs, std::size_t output,
                                  const std::string& column);

struct Limit {
    std::size_t output = 0;  // index into a Reading
    std::string column;
    double most = 0;
    std::string origin;        // "the tolerance"
    bool is_measured = false;  // a program's own error with a margin, which the user did not choose

    std::optional<double> value_in(const Reading& reading) const;
    bool is_met_by(const Reading& reading) const;
    /// How many times the limit the value is, or for a limit of 0 the value; at most 1 where it is met.
    double excess(const Reading& reading) const;
};

/// What a mixed program must reach.
struct Goal {
    std::vector<Limit> limits;
    /// Where the goal is not the one that the config implies, and why.
    std::vector<std::string> notes;

    bool is_met_by(const Reading& reading) const;
    const Limit& worst_for(const Reading& reading) const;
    const Reading& worst_of(const std::vector<Reading>& runs) const;
    /// A measured limit counts only where it is missed by more than two good roundings differ.
    bool is_clearly_missed_by(const Reading& reading) const;
};

/// For each output: its tolerance, or else the error of `runs`, or else the baseline's bits. A limit that one
/// of the runs misses gives way to their own error. They are those of `whose`: "baseline" or "variant".
Goal make_goal(const Case& planned, const CaseRunner& runner, const std::vector<Reading>& runs,
               std::string_view whose);

}  // namespace flagsweep

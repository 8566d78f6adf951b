#include "studies/blame/goal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace flagsweep {
namespace {

/// Two equally good roundings do not give the same error to the last digit; two runs of a
/// nondeterministic kernel differ by more.
constexpr double error_margin = 1.1;
constexpr double noisy_error_margin = 2;

class OutputGoal {
public:
    OutputGoal(std::size_t output, std::string name, const std::vector<Reading>& runs, std::string_view whose,
               Goal& goal)
        : output_(output), name_(std::move(name)), runs_(runs), whose_(whose), goal_(goal) {}

    void add(const Tolerance& tolerance, const Judge& judge) {
        if (judge.missing_truth)
            goal_.notes.push_back(fmt::format("{} has no reference: {}", name_, judge.missing_truth->what()));
        const std::size_t before = goal_.limits.size();
        for (const auto& [column, most] : tolerance.limits)
            if (judge.truth || column.starts_with("diff_")) add_tolerance(column, most);
        if (tolerance.element) add_tolerance("beyond_tolerance", 0);
        if (goal_.limits.size() == before) add_default(judge.truth != nullptr);
        const auto limits_nonfinite = [&](const Limit& limit) {
            return limit.output == output_ && limit.column == "nonfinite_mismatches";
        };
        if (judge.truth && std::ranges::none_of(goal_.limits, limits_nonfinite)) {
            const double count = own_value("nonfinite_mismatches");
            goal_.limits.push_back({output_, "nonfinite_mismatches", count, fmt::format("the {}'s", whose_)});
        }
    }

private:
    bool is_noisy() const {
        return std::ranges::any_of(
            runs_, [&](const Reading& run) { return run[output_].result_id != runs_[0][output_].result_id; });
    }

    double own_value(const std::string& column) const {
        return std::max(0.0, worst_value(runs_, output_, column).value_or(0));
    }

    void add_own_error(const std::string& column) {
        const double margin = is_noisy() ? noisy_error_margin : error_margin;
        goal_.limits.push_back({output_, column, margin * own_value(column),
                                fmt::format("{:g} times the {}'s", margin, whose_), true});
    }

    void add_tolerance(const std::string& column, double most) {
        if (own_value(column) <= most)
            return goal_.limits.push_back({output_, column, most, "the tolerance"});
        goal_.notes.push_back(fmt::format(
            "the {0} itself misses the tolerance ({1} of {2} is {3:.4g}, above {4:g}), so the goal "
            "is the {0}'s error",
            whose_, column, name_, own_value(column), most));
        add_own_error(column);
    }

    void add_default(bool has_reference) {
        if (has_reference)  // a reference of zeros has no relative error
            add_own_error(std::isfinite(own_value("rel_l2_err")) ? "rel_l2_err" : "max_abs_err");
        else if (!is_noisy())
            goal_.limits.push_back({output_, "diff_count", 0, "the baseline's bits"});
        else
            goal_.notes.push_back(fmt::format(
                "{} is left out: it differs from run to run, so the baseline's bits are no goal; give it a "
                "reference, or a tolerance for diff_max_ulp",
                name_));
    }

    std::size_t output_;
    std::string name_;
    const std::vector<Reading>& runs_;
    std::string_view whose_;
    Goal& goal_;
};

}  // namespace

Reading reading_of(const Measurement& measurement) {
    Reading reading;
    for (const MeasuredOutput& output : measurement.outputs) reading.push_back(output.judgement);
    return reading;
}

std::optional<double> column_value(const Judgement& judgement, const std::string& column) {
    if (column == "beyond_tolerance" && judgement.error)
        return static_cast<double>(judgement.error->beyond_element_tolerance);
    if (column == "beyond_tolerance" && judgement.difference)
        return static_cast<double>(judgement.difference->beyond_element_tolerance +
                                   judgement.difference->nonfinite_mismatches);
    const Row row{.error = judgement.error, .difference = judgement.difference};
    return column.starts_with("diff_") ? shown_error(row, column) : metric_of(row, column);
}

std::optional<double> worst_value(const std::vector<Reading>& runs, std::size_t output,
                                  const std::string& column) {
    std::optional<double> worst;
    for (const Reading& run : runs) {
        const auto value = output < run.size() ? column_value(run[output], column) : std::nullopt;
        if (value && (!worst || *value > *worst)) worst = value;
    }
    return worst;
}

std::optional<double> Limit::value_in(const Reading& reading) const {
    return output < reading.size() ? column_value(reading[output], column) : std::nullopt;
}

bool Limit::is_met_by(const Reading& reading) const {
    return output < reading.size() && value_in(reading).value_or(0) <= most;
}

double Limit::excess(const Reading& reading) const {
    const double value = value_in(reading).value_or(0);
    if (is_met_by(reading)) return most > 0 && std::isfinite(most) ? value / most : 0;
    if (std::isnan(value) || reading.empty() || column == "nonfinite_mismatches") return INFINITY;
    return most > 0 ? value / most : 1 + value;
}

bool Goal::is_met_by(const Reading& reading) const {
    return std::ranges::all_of(limits, [&](const Limit& limit) { return limit.is_met_by(reading); });
}

const Limit& Goal::worst_for(const Reading& reading) const {
    return *std::ranges::max_element(limits, {}, [&](const Limit& limit) { return limit.excess(reading); });
}

const Reading& Goal::worst_of(const std::vector<Reading>& runs) const {
    return *std::ranges::max_element(runs, {},
                                     [&](const Reading& run) { return worst_for(run).excess(run); });
}

bool Goal::is_clearly_missed_by(const Reading& reading) const {
    return std::ranges::any_of(limits, [&](const Limit& limit) {
        return !limit.is_met_by(reading) && !(limit.is_measured && limit.value_in(reading) <= 2 * limit.most);
    });
}

Goal make_goal(const Case& planned, const CaseRunner& runner, const std::vector<Reading>& runs,
               std::string_view whose) {
    Goal goal;
    for (std::size_t index = 0; index < planned.outputs.size(); ++index)
        OutputGoal(index, planned.outputs[index].name, runs, whose, goal)
            .add(planned.outputs[index].tolerance, runner.judge_of(index));
    return goal;
}

}  // namespace flagsweep

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/row.hpp"
#include "results/analysis/speed.hpp"

namespace flagsweep {

enum class Verdict : std::uint8_t { no_code_change, no_result_change, changes_result, noise, not_isolated };

std::string_view to_string(Verdict verdict);

inline constexpr std::string_view whole_fast_math = "use_fast_math";

/// What one flag does to one output of one case.
struct Attribution {
    const Row* baseline = nullptr;
    std::string flag;
    Verdict verdict = Verdict::not_isolated;
    std::string only_with;
    /// The pair that the figures come from: the one nearest the baseline that bears the verdict out.
    const Row* from = nullptr;
    const Row* to = nullptr;
    std::optional<double> diff_max_ulp;
    std::optional<double> error_ratio;
    std::optional<Speedup> speedup;
    Speed speed = Speed::unknown;
    /// For `not_isolated`: a variant whose addition would isolate the flag.
    std::string add_variant;
    /// What the inputs did not exercise, where the code changed and the result did not.
    std::string caveat;
};

/// The figures for going from one variant to another.
Attribution attribute_pair(const Row& baseline, const Row& from, const Row& to, std::string flag);

/// How far a row's output is from the baseline's, as `diff_rel_l2_err` measures it.
double distance_of(const Row& row);

/// The least distance between two of an output's variants that run-to-run variation cannot explain. Nothing
/// where no run varied, and infinite where the variation is of unknown size or comes from a bug.
std::optional<double> noise_limit(const Rows& output_rows);

/// `outputs` is as rows_by_output gives it.
std::vector<Attribution> attribute(const std::vector<Rows>& outputs);

/// One of the results that an output's variants gave.
struct DistinctResult {
    const Row* simplest = nullptr;  // the variant that gives it with the fewest flags changed
    std::size_t variants = 0;
};

/// Outputs that vary from run to run have none: their results belong to no flag.
std::vector<DistinctResult> distinct_results(const std::vector<Rows>& outputs);

}  // namespace flagsweep

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/status.hpp"
#include "model/conditions.hpp"
#include "model/diagnosis.hpp"
#include "model/element_type.hpp"
#include "model/error_statistics.hpp"
#include "model/program.hpp"
#include "model/variant.hpp"

namespace flagsweep {

struct Timing {
    double median_us = 0;
    std::optional<double> noise;  // interquartile range over median
    std::uint64_t samples = 0;
};

/// How many times faster than the baseline, with a 95% interval where the samples allow one.
struct Speedup {
    double ratio = 1;
    std::optional<double> low;
    std::optional<double> high;
};

/// The limit that a row takes the largest share of.
struct ToleranceUse {
    double share = 0;
    std::string limit;  // a column, or `element_limit`; empty where something else fails the row
    double most = 0;
};

struct Coverage {
    std::uint64_t blocks = 0;
    std::uint64_t of = 0;  // in all launches; 0 if the emulator could not start
    std::string obstacle;  // why the emulator could not go on, where its budget was not the reason

    bool is_complete() const { return blocks == of && of > 0; }
};

/// The row of the baseline with each float input moved by one ulp.
inline constexpr std::string_view perturbed_library = "perturbed";

/// In the name of a `shadow` reference that lost track.
inline constexpr std::string_view partial_shadow = ", in part";

/// One output of one variant or library, in one case. What was not measured is absent.
struct Row {
    std::string kernel;
    std::string case_name;
    std::string output;
    std::string variant;
    std::optional<MathFlags> flags;  // absent in a library's row
    std::string compile_with;
    std::string backend;
    std::string device;
    Status status = Status::ok;
    std::string message;
    std::string code_id;
    std::string result_id;
    std::optional<bool> deterministic;
    std::string reference;
    std::optional<ErrorStatistics> error;
    std::optional<Difference> difference;
    std::optional<Timing> timing;
    std::optional<Speedup> speedup;
    Conditions conditions;
    std::optional<double> flops;
    std::optional<double> bytes;
    std::optional<std::uint64_t> instructions;
    std::string measured_as;
    std::optional<Resources> resources;
    NamedTexts axes;  // `param.n`, `define.UNROLL`, `init.A`, `flag.maxrregcount`

    // The rest is in no column of results.csv, and serves explanations.
    std::uint64_t elements = 0;
    bool has_tolerance = false;  // some limit on its error or difference applies
    std::vector<Diagnosis> diagnoses;
    /// The program's floating-point instructions, in the first row of the variant that ran it.
    std::map<std::string, std::uint64_t> operations;
    /// In the baseline's rows: each input's range, and the f32 subnormals among the inputs and this output.
    std::string inputs;
    std::optional<std::uint64_t> subnormals;
    Fault fault = Fault::other;  // where the row failed
    std::optional<ElementType> type;
    std::optional<ToleranceUse> tolerance;
    /// Where repeated runs differ: by how much, as `diff_rel_l2_err` measures it.
    std::optional<double> spread;
    /// Where the reference is a file: the elements whose bits are not the file's, rounded to their type.
    std::optional<std::uint64_t> unlike_file;
    /// Those that no reference vouches for and no NaN among the inputs explains.
    std::optional<NonFinite> nonfinite;
    /// In the baseline's rows: how the inputs lost bits on their way to the kernel.
    std::string rounding;
    /// In the rows that were searched for bugs: how far the search got.
    std::optional<Coverage> traced;

    std::string_view kind() const { return is_library() ? "library" : "variant"; }
    bool is_library() const { return !flags.has_value(); }
    bool is_yardstick() const { return is_library() && variant == perturbed_library; }
    bool differs() const { return difference && difference->count > 0; }
    /// The first journals have `has_tolerance` for a whole kernel, its outputs without a reference too.
    bool is_judged() const { return has_tolerance && (tolerance || error); }
    /// Its reference is the kernel's own code with more precision.
    bool is_self_judged() const {
        return reference.starts_with("promote") || reference.starts_with("shadow");
    }
    std::string_view reference_kind() const {
        return std::string_view(reference).substr(0, reference.find(' '));
    }
    bool has_bug() const { return std::ranges::any_of(diagnoses, &Diagnosis::is_bug); }
    bool failed() const { return status != Status::ok && status != Status::out_of_tolerance; }
};

using Rows = std::vector<const Row*>;

/// The rows of each case and output, in their first order: the baseline leads.
std::vector<Rows> rows_by_output(const Rows& rows);

/// The columns that a tolerance or a matrix may name.
const std::vector<std::string>& error_columns();
const std::vector<std::string>& difference_columns();

/// The row's value in one of those columns.
std::optional<double> metric_of(const Row& row, std::string_view column);

inline constexpr const char* default_metric = "rel_l2_err";

/// The elements that the metric leaves out, since NaN or infinity disagree there.
std::uint64_t nonfinite_mismatches_in(const Row& row, std::string_view metric);

/// The metric, but infinite where NaN or infinity disagree: the errors of the finite rest would mislead.
std::optional<double> shown_error(const Row& row, std::string_view metric = default_metric);

/// The row's error as a multiple of the other's; 1 where they are equal, zeros and infinities too.
std::optional<double> error_ratio(const Row& row, const Row& other);

}  // namespace flagsweep

#include "results/report/result_sheets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/first_seen.hpp"

namespace flagsweep {
namespace {

using RowColumns = std::vector<Column<const Row*>>;

/// Billions a second.
std::optional<double> rate_of(const Row& row, std::optional<double> amount) {
    if (!row.timing || !amount) return std::nullopt;
    return *amount / row.timing->median_us / 1e3;
}

RowColumns identity_columns() {
    using enum ColumnKind;
    return {
        {{"kernel", name, "The kernel's name in the config."}, &Row::kernel},
        {{"case", name, "The kernel with one choice of params, defines and inputs."}, &Row::case_name},
        {{"output", name, "The buffer that is judged."}, &Row::output},
        {{"kind", word, "`variant` for a build of the kernel, or `library`."}, &Row::kind},
        {{"variant", name, "The shortest equivalent options, without dashes, or the library's name."},
         &Row::variant},
        {{"fmad", truth, "In effect: `a * b + c` may be rounded once."}, &Row::flags, &MathFlags::fmad},
        {{"prec_div", truth, "In effect: `f32` division is correctly rounded."},
         &Row::flags,
         &MathFlags::prec_div},
        {{"prec_sqrt", truth, "In effect: `f32` square roots are correctly rounded."},
         &Row::flags,
         &MathFlags::prec_sqrt},
        {{"ftz", truth, "In effect: subnormal `f32` numbers become zero."}, &Row::flags, &MathFlags::ftz},
        {{"fast_intrinsics", truth, "In effect: what `-use_fast_math` does beyond the other four flags."},
         &Row::flags,
         &MathFlags::fast_intrinsics},
        {{"compile_with", prose, "An nvcc command to paste, or the setting in CuPy, Numba or Triton."},
         &Row::compile_with},
        {{"backend", word, "`gpu`, `emulator` or `host`."}, &Row::backend},
        {{"device", name, "The name of the GPU, emulator or processor."}, &Row::device},
    };
}

RowColumns outcome_columns() {
    using enum ColumnKind;
    return {
        {{"status", word,
          "`ok`, `out_of_tolerance`, or a failure: `compile_error`, `launch_error` (wrong arguments too), "
          "`crash`, `timeout`, `unsupported` (also where the reference could not be made)."},
         &Row::status},
        {{"message", prose, "The cause of the status, or a caution."}, &Row::message},
        {{"code_id", name, "Equal where the machine code is equal."}, &Row::code_id},
        {{"result_id", name, "Equal where the output's bits are equal, all NaNs as one."}, &Row::result_id},
        {{"deterministic", truth, "Repeated runs gave the same bits. If not, the row shows the first run."},
         &Row::deterministic},
        {{"reference", prose, "Where the true result came from, and its precision."}, &Row::reference},
    };
}

RowColumns accuracy_columns() {
    using enum ColumnKind;
    using E = ErrorStatistics;
    return {
        {{"rel_l2_err", error, "The 2-norm of the error over that of the reference."},
         &Row::error,
         &E::rel_l2_err},
        {{"max_abs_err", error, "The largest error of an element."}, &Row::error, &E::max_abs_err},
        {{"max_rel_err", error, "The largest error of an element, relative to its reference."},
         &Row::error,
         &E::max_rel_err},
        {{"max_ulp", quantity, "The largest error in ulps: gaps between neighbours in the output's type."},
         &Row::error,
         &E::max_ulp},
        {{"mean_ulp", quantity, "The mean error in ulps."}, &Row::error, &E::mean_ulp},
        {{"worst_index", count, "The flat, row-major index of the element behind `max_ulp`."},
         &Row::error,
         &E::worst,
         &WorstElement::index},
        {{"worst_value", digits, "That element, in digits that round-trip."},
         &Row::error,
         &E::worst,
         &WorstElement::value},
        {{"worst_reference", digits, "Its true value."}, &Row::error, &E::worst, &WorstElement::reference},
        {{"nonfinite_mismatches", count,
          "Elements where NaN or infinity disagree with the reference; the errors leave them out. Above 0, "
          "the "
          "row is `out_of_tolerance` and its matrix cell is `inf`."},
         &Row::error,
         &E::nonfinite_mismatches},
        {{"diff_count", count, "Elements whose bits differ from the baseline's."},
         &Row::difference,
         &Difference::count},
        {{"diff_max_ulp", quantity, "The largest distance from the baseline's elements, in ulps."},
         &Row::difference,
         &Difference::max_ulp},
    };
}

RowColumns speed_columns() {
    using enum ColumnKind;
    return {
        {{"time_us", quantity, "The median time, in microseconds."}, &Row::timing, &Timing::median_us},
        {{"time_noise", share, "The times' interquartile range over their median."},
         &Row::timing,
         &Timing::noise},
        {{"samples", count, "How many times it was timed."}, &Row::timing, &Timing::samples},
        {{"gflops", quantity, "Billions of floating-point operations a second, from the median."},
         [](const Row& row) { return rate_of(row, row.flops); }},
        {{"gbytes_per_s", quantity, "Billions of bytes a second, from the median."},
         [](const Row& row) { return rate_of(row, row.bytes); }},
        {{"speedup", ratio, "How many times as fast as the baseline."}, &Row::speedup, &Speedup::ratio},
        {{"speedup_low", ratio,
          "The low end of the speed-up's 95% interval. An interval that holds 1 is a tie."},
         &Row::speedup,
         &Speedup::low},
        {{"speedup_high", ratio, "The high end of that interval."}, &Row::speedup, &Speedup::high},
    };
}

RowColumns circumstance_columns() {
    using enum ColumnKind;
    return {
        {{"measured_as", name, "The variant with the same program, whose measurement this row shares."},
         &Row::measured_as},
        {{"registers", count, "Registers for each thread."}, &Row::resources, &Resources::registers},
        {{"shared_bytes", count, "Static shared memory for each block."},
         &Row::resources,
         &Resources::shared_bytes},
        {{"local_bytes", count, "Local memory for each thread, spills included."},
         &Row::resources,
         &Resources::local_bytes},
        {{"instructions", count, "Thread-instructions executed, on the emulator."}, &Row::instructions},
        {{"sm_clock_mhz", count, "The GPU's lowest clock during the timing."},
         &Row::conditions,
         &Conditions::sm_clock_mhz},
        {{"temperature_c", count, "The GPU's highest temperature during the timing."},
         &Row::conditions,
         &Conditions::temperature_c},
        {{"timing_warning", prose,
          "Why the timing is suspect: the GPU was throttled, another process used it, or it waited for the "
          "host's launches."},
         &Row::conditions,
         &Conditions::warning},
    };
}

RowColumns judging_columns() {
    using enum ColumnKind;
    return {
        {{"diff_rel_l2_err", error,
          "The 2-norm of the difference from the baseline, over that of the baseline."},
         &Row::difference,
         &Difference::rel_l2_err},
        {{"diff_max_abs_err", error, "The largest difference from the baseline in an element."},
         &Row::difference,
         &Difference::max_abs_err},
        {{"tolerance_used", quantity,
          "The largest share of any of its limits that the row takes. Above 1, it fails."},
         &Row::tolerance,
         &ToleranceUse::share},
    };
}

void add_axis_columns(const Rows& rows, RowColumns& columns) {
    FirstSeen axes;
    for (const Row* row : rows) {
        for (const auto& axis : row->axes) axes.index_of(axis.first);
    }
    for (const auto& [prefix, meaning] : NamedTexts{{"param.", "The value of this param."},
                                                    {"define.", "The value of this define."},
                                                    {"init.", "The expression that filled this input."},
                                                    {"flag.", "The value of this further flag."}}) {
        for (const std::string& axis : axes.names()) {
            if (!axis.starts_with(prefix)) continue;
            columns.emplace_back(Heading{axis, ColumnKind::setting, meaning}, [axis](const Row& row) {
                const auto found = std::ranges::find(row.axes, axis, &NamedTexts::value_type::first);
                return found == row.axes.end() ? Cell{} : Cell(found->second);
            });
        }
    }
}

}  // namespace

const RowColumns& result_columns() {
    static const RowColumns all = [] {
        RowColumns columns;
        for (const RowColumns& group : {identity_columns(), outcome_columns(), accuracy_columns(),
                                        speed_columns(), circumstance_columns(), judging_columns()})
            columns.insert(columns.end(), group.begin(), group.end());
        return columns;
    }();
    return all;
}

const Column<const Row*>& result_column(std::string_view key) {
    for (const auto& column : result_columns()) {
        if (column.heading.key == key) return column;
    }
    throw std::logic_error(fmt::format("results.csv has no column '{}'", key));
}

Sheet results_sheet(const Rows& rows) {
    RowColumns columns = result_columns();
    add_axis_columns(rows, columns);
    // New columns go last, so that none of a released table moves.
    const auto axes = columns.begin() + std::ssize(result_columns());
    std::rotate(axes - std::ssize(judging_columns()), axes, columns.end());
    return sheet_of("results", 5, std::move(columns), rows);
}

std::vector<std::string> matrix_metrics() {
    std::vector<std::string> metrics = error_columns();
    metrics.insert(metrics.end(), difference_columns().begin(), difference_columns().end());
    return metrics;
}

Throughput throughput_of(const Row& row) {
    if (row.flops) return {rate_of(row, row.flops), "GFLOP/s"};
    if (row.bytes) return {rate_of(row, row.bytes), "GB/s"};
    return {rate_of(row, 1e9), "runs/s"};
}

}  // namespace flagsweep

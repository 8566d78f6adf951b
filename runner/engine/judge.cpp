#include "engine/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "base/text.hpp"
#include "data/data_file.hpp"
#include "data/survey.hpp"
#include "metrics/error.hpp"

namespace flagsweep {

Judgement Judge::judge(const Array& output) const {
    Judgement judgement{.result_id = result_id(output)};
    if (truth) judgement.error = measure_error(output, *truth, judged->tolerance, initial.get());
    if (truth && judged->has(Reference::Kind::file)) judgement.unlike_file = count_unlike(output, *truth);
    const bool is_all_finite =
        judgement.error &&
        output.size() == std::reduce(judgement.error->ulp_histogram.begin(),
                                     judgement.error->ulp_histogram.end(), judgement.error->untouched);
    if (!is_all_finite && !judged->is_judged_independently())
        judgement.nonfinite = find_nonfinite(output, initial.get());
    if (baseline)
        judgement.difference = measure_difference(output, *baseline, judged->tolerance, initial.get());
    if (&output == baseline.get() && output.type() == ElementType::f32)
        judgement.subnormals = survey_of(output).subnormals;
    if (!outputs_folder.empty()) {
        static std::mutex saving;  // two outputs may have the same bits, and so the same file
        const std::lock_guard lock(saving);
        const auto path = saved_output_path(outputs_folder, judgement.result_id);
        if (!std::filesystem::exists(path)) write_npy(path, output);
    }
    return judgement;
}

std::filesystem::path saved_output_path(const std::filesystem::path& outputs_folder,
                                        const std::string& result_id) {
    return outputs_folder / (result_id + ".npy");
}

std::vector<std::string> apply_tolerance(Row& row, const Tolerance& tolerance) {
    std::vector<std::string> missed;
    const auto use = [&](const ToleranceUse& found) {
        if (!row.tolerance || found.share > row.tolerance->share) row.tolerance = found;
    };
    const auto fail = [&](std::string why) {
        use({HUGE_VAL});
        missed.push_back(std::move(why));
    };
    // A library is no variant of the baseline, and is not expected to give its bits.
    const bool limits_difference =
        !row.is_library() && ((tolerance.element && row.reference.empty()) ||
                              std::ranges::any_of(tolerance.limits, [](const auto& limit) {
                                  return limit.first.starts_with("diff_");
                              }));
    if (row.error && row.error->nonfinite_mismatches > 0)
        fail(fmt::format("NaN or infinity disagrees with the reference in {}",
                         count_of(row.error->nonfinite_mismatches, "element")));
    if (limits_difference && !row.difference)
        fail("its difference cannot be checked, since the baseline failed");
    if (tolerance.deterministic && row.deterministic == false) fail("repeated runs gave different bits");

    for (const auto& [column, limit] : tolerance.limits) {
        const bool is_difference = column.starts_with("diff_");
        if (is_difference ? !limits_difference || !row.difference : !row.error) continue;
        const double value = (is_difference ? shown_error(row, column) : metric_of(row, column)).value_or(0);
        row.has_tolerance = true;
        use({share_of(value, limit), column, limit});
        if (value <= limit) continue;
        missed.push_back(
            is_difference && std::isinf(value) && row.difference->nonfinite_mismatches > 0
                ? fmt::format("{} is infinite, since NaN or infinity disagrees with the baseline in {}",
                              column, count_of(row.difference->nonfinite_mismatches, "element"))
                : fmt::format("{} is {:.4g}, above the limit of {:g}", column, value, limit));
    }
    const auto limit_elements = [&](const auto& measured, std::string_view against) {
        const std::uint64_t mismatches = row.error ? 0 : measured.nonfinite_mismatches;
        row.has_tolerance = true;
        use({mismatches > 0 ? HUGE_VAL : measured.element_tolerance_used, element_limit, 1});
        if (const std::uint64_t beyond = measured.beyond_element_tolerance + mismatches; beyond > 0)
            missed.push_back(
                fmt::format("{} beyond atol + rtol * |{}|", count_of(beyond, "element"), against));
    };
    if (tolerance.element && row.error) limit_elements(*row.error, "reference");
    if (tolerance.element && !row.error && limits_difference && row.difference)
        limit_elements(*row.difference, "baseline");

    if (row.nonfinite && row.nonfinite->nans > 0 && row.is_self_judged() &&
        row.error->nonfinite_mismatches == 0)
        fail(fmt::format("NaN in {}; {} has them too, so it cannot vouch for them",
                         count_of(row.nonfinite->nans, "element"), row.reference_kind()));
    if (!missed.empty()) row.status = Status::out_of_tolerance;
    return missed;
}

}  // namespace flagsweep

#include "sweep/judge.hpp"

#include <fmt/core.h>

#include <mutex>

#include "metrics/error.hpp"
#include "model/text.hpp"

namespace flagsweep {

Judgement Judge::judge(const Array& output) const {
    Judgement judgement{.result_id = result_id(output)};
    if (truth) judgement.error = measure_error(output, *truth, tolerance);
    if (baseline)
        judgement.difference = &output == &*baseline ? Difference{} : measure_difference(output, *baseline);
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

std::vector<std::string> missed_limits(const Row& row, const Tolerance& tolerance) {
    std::vector<std::string> missed;
    if (row.error && row.error->nonfinite_mismatches > 0)
        missed.push_back(fmt::format("NaN or infinity disagrees with the reference in {}",
                                     count_of(row.error->nonfinite_mismatches, "element")));
    for (const auto& [column, limit] : tolerance.limits) {
        // A library is no variant of the baseline, and is not expected to give its bits.
        if (row.is_library() && column.starts_with("diff_")) continue;
        const auto value = metric_of(row, column);
        if (!value && column.starts_with("diff_"))
            missed.push_back(fmt::format("{} cannot be checked, since the baseline failed", column));
        if (value && !(*value <= limit))  // negated so that NaN fails
            missed.push_back(fmt::format("{} is {:.4g}, above the limit of {:g}", column, *value, limit));
    }
    if (row.error && row.error->beyond_element_tolerance > 0)
        missed.push_back(fmt::format("{} beyond atol + rtol * |reference|",
                                     count_of(row.error->beyond_element_tolerance, "element")));
    if (tolerance.deterministic && row.deterministic == false)
        missed.emplace_back("repeated runs gave different bits");
    return missed;
}

}  // namespace flagsweep

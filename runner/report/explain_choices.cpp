#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/attribution.hpp"
#include "analysis/summary.hpp"
#include "model/text.hpp"
#include "report/explanation.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_listed = 8;
constexpr std::size_t longest_name_list = 48;

std::string some_of(const std::vector<std::string>& items, std::string_view separator) {
    const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), most_listed));
    const std::string rest =
        items.size() > most_listed ? fmt::format("{}and {} more", separator, items.size() - most_listed) : "";
    return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, separator), rest);
}

void add_once(std::vector<std::string>& items, const std::string& item) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
}

std::string limits_text(const Rows& rows) {
    std::map<std::string, std::vector<std::string>> kernels_by_remark;
    std::vector<std::string> to_add;
    const std::vector<Attribution> attributions = attribute(rows);
    std::set<std::pair<std::string_view, std::string_view>> effective;
    for (const Attribution& item : attributions) {
        if (item.verdict == Verdict::changes_result) effective.emplace(item.baseline->kernel, item.flag);
    }
    for (const Attribution& item : attributions) {
        const std::string& kernel = item.baseline->kernel;
        // A flag that changes one of a kernel's outputs has been exercised, and has no need of a warning.
        if (!item.caveat.empty() && item.flag != whole_fast_math && !effective.contains({kernel, item.flag}))
            add_once(kernels_by_remark[fmt::format("{} changed no result ({})", item.flag, item.caveat)],
                     kernel);
        if (item.verdict == Verdict::noise)
            add_once(kernels_by_remark["run-to-run variation hides what the flags do"], kernel);
        if (!item.add_variant.empty()) add_once(to_add, '"' + item.add_variant + '"');
    }
    for (const Row* row : rows) {
        if (!row->is_library() && !row->result_id.empty() && !row->deterministic)
            add_once(kernels_by_remark["with determinism_runs = 1, variation may pass for a flag's effect"],
                     row->kernel);
    }
    std::string text;
    for (const auto& [remark, kernels] : kernels_by_remark)
        text += wrapped(fmt::format("{} in {}", remark, some_of(kernels, ", ")), "  ");
    if (!to_add.empty())
        text += wrapped("to isolate each flag, add the variants " + some_of(to_add, ", "), "  ");
    return text.empty() ? "" : "\nNot shown by this sweep\n" + text;
}

std::string choice_text(const std::optional<Choice>& choice, bool has_tolerance) {
    if (!choice) return "no variant is ok in every case";
    const std::string speed =
        speed_verdict(choice->speedup) == "faster"
            ? fmt::format(", at {} the baseline's speed", speedup_text(*choice->speedup))
        : choice->speedup ? ": no other is surely faster"
                          : ": the first that passes; nothing was timed";
    return choice->variant->variant + speed +
           (has_tolerance ? "" : " (without a tolerance, any error passes)");
}

std::string recipes_text(const MathFlags& flags) {
    std::vector<std::string> options;
    std::vector<std::string> quoted;
    for (const std::string& option : shortest_options(flags)) {
        options.push_back("--" + option);
        quoted.push_back("\"--" + option + '"');
    }
    const std::string list = fmt::to_string(fmt::join(quoted, ", "));
    const std::string numba = flags == fast_math_flags ? "@cuda.jit(fastmath=True)"
                                                       : "has no such setting: fastmath is all or nothing";
    return align_columns({
        {"  nvcc", fmt::format("nvcc {}", fmt::join(options, " "))},
        {"  CMake", fmt::format("target_compile_options(app PRIVATE \"$<$<COMPILE_LANGUAGE:CUDA>:{}>\")",
                                fmt::join(options, ";"))},
        {"  NVRTC", fmt::format("const char* options[] = {{{}}};", list)},
        {"  CuPy", fmt::format("RawKernel(code, name, options=({},)){}", list,
                               flags.ftz ? "" : "  # CuPy itself adds -ftz=true")},
        {"  Numba", numba},
        {"  PyTorch", fmt::format("CUDAExtension(..., extra_compile_args={{\"nvcc\": [{}]}})", list)},
    });
}

/// The flags worth setting: the overall choice, or else a kernel's own, or else fast math as an example.
std::string setting_text(const Rows& chosen) {
    const auto special =
        std::ranges::find_if(chosen, [](const Row* row) { return row->flags != MathFlags{}; });
    if (special == chosen.end())
        return "\nThe default flags need no setting. Others, such as use_fast_math, are set like this\n" +
               recipes_text(fast_math_flags);
    return fmt::format("\nTo set {}\n{}", fmt::join(shortest_options(*(*special)->flags), " "),
                       recipes_text(*(*special)->flags));
}

std::string inputs_text(const Rows& rows) {
    std::vector<std::string> lines;
    std::set<std::string_view> cases;
    for (const Row* row : rows) {
        if (!row->inputs.empty() && cases.insert(row->case_name).second)
            lines.push_back(fmt::format("{}: {}", row->case_name, row->inputs));
    }
    return lines.empty() ? ""
                         : "\nAll of this holds for these inputs only\n  " + some_of(lines, "\n  ") + '\n';
}

}  // namespace

std::string explain_choices(const Rows& rows) {
    std::vector<Summary> summaries = summarise(rows);
    std::erase_if(summaries, [](const Summary& summary) { return summary.first->is_library(); });
    if (summaries.empty()) return inputs_text(rows);
    std::vector<std::vector<Summary>> by_kernel;
    for (const Summary& summary : summaries) {
        if (by_kernel.empty() || by_kernel.back().front().first->kernel != summary.first->kernel)
            by_kernel.emplace_back();
        by_kernel.back().push_back(summary);
    }
    std::vector<std::vector<std::string>> lines;
    Rows chosen;
    const auto choose = [&](const std::string& name, const std::vector<Summary>& among) {
        const auto choice = fastest_within_tolerance(among);
        const std::string text = choice_text(choice, std::ranges::all_of(among, [](const Summary& item) {
                                                 return item.first->has_tolerance;
                                             }));
        if (!lines.empty() && lines.back()[1] == text && lines.back()[0].size() < longest_name_list)
            lines.back()[0] += ", " + name;
        else
            lines.push_back({"  " + name, text});
        if (choice) chosen.push_back(choice->variant);
    };
    for (const std::vector<Summary>& kernel : by_kernel) choose(kernel.front().first->kernel, kernel);
    if (by_kernel.size() > 1) choose("all together", summaries);
    std::ranges::reverse(chosen);
    std::vector<std::string> buggy;
    for (const Row* row : rows) {
        if (std::ranges::any_of(row->diagnoses, &Diagnosis::is_bug)) add_once(buggy, row->kernel);
    }
    const std::string caution =
        buggy.empty()
            ? ""
            : fmt::format("  No flag mends the bugs in {}: fix those first.\n", some_of(buggy, ", "));
    return limits_text(rows) + "\nFastest variant within tolerance\n" + align_columns(lines) + caution +
           inputs_text(rows) + setting_text(chosen);
}

}  // namespace flagsweep

#include "report/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/text.hpp"
#include "report/first_seen.hpp"
#include "report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t findings_on_a_screen = 3;
constexpr std::size_t most_listed = 8;
constexpr std::size_t longest_name_list = 48;

std::string some_of(const std::vector<std::string>& items, std::string_view separator,
                    std::size_t most = most_listed) {
    const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), most));
    const std::string rest =
        items.size() > most ? fmt::format("{}and {} more", separator, items.size() - most) : "";
    return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, separator), rest);
}

std::string speed_of_choice(const Choice& choice) {
    if (choice.speed == Speed::unknown)
        return choice.speedup ? ": the first that passes; too few samples to rank it"
                              : ": the first that passes; nothing was timed";
    if (choice.speed == Speed::suspect) return ": the first that passes; its timing is suspect";
    if (choice.speed == Speed::tie) return ": no other is surely faster";
    return fmt::format(", at {} the baseline's speed", speedup_text(*choice.speedup));
}

/// Kernels with the same answer share a line.
std::string choices_text(const Analysis& analysis) {
    if (analysis.choices.empty()) return "";
    std::vector<std::vector<std::string>> lines;
    for (const Choice& choice : analysis.choices) {
        const std::string name = choice.kernel.empty() ? "all together" : choice.kernel;
        const std::string text = choice_text(choice);
        if (!lines.empty() && lines.back()[1] == text && lines.back()[0].size() < longest_name_list)
            lines.back()[0] += ", " + name;
        else
            lines.push_back({"  " + name, text});
    }
    FirstSeen buggy;
    for (const auto& [row, diagnosis] : analysis.diagnoses) {
        if (diagnosis->is_bug()) buggy.index_of(row->kernel);
    }
    const std::string caution =
        buggy.names().empty()
            ? ""
            : fmt::format("  No flag mends the bugs in {}: fix those first.\n", some_of(buggy.names(), ", "));
    return "Fastest variant within tolerance\n" + align_columns(lines) + caution;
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

/// How to set the overall choice, or else a kernel's own, or else fast math as an example.
std::string setting_text(const std::vector<Choice>& choices, bool everything) {
    if (choices.empty()) return "";
    const auto special = std::find_if(choices.rbegin(), choices.rend(), [](const Choice& choice) {
        return choice.variant != nullptr && choice.variant->flags != MathFlags{};
    });
    if (special != choices.rend()) {
        const MathFlags& flags = *special->variant->flags;
        return fmt::format("To set {}\n{}", fmt::join(shortest_options(flags), " "), recipes_text(flags));
    }
    if (!everything)
        return "The default flags need no setting, but CuPy adds -ftz=true. explain --all shows how to set "
               "others.\n";
    return "The default flags need no setting. Others, such as use_fast_math, are set like this\n" +
           recipes_text(fast_math_flags);
}

std::string inputs_text(const Rows& rows, bool everything) {
    constexpr std::size_t cases_on_a_screen = 4;
    std::vector<std::string> inputs;
    std::set<std::string_view> cases;
    for (const Row* row : rows) {
        if (!row->inputs.empty() && cases.insert(row->case_name).second)
            inputs.push_back(fmt::format("{}: {}", row->case_name, row->inputs));
    }
    if (inputs.empty()) return "";
    return "All of this holds for these inputs only\n" +
           (everything ? fmt::format("  {}\n", fmt::join(inputs, "\n  "))
                       : wrapped(some_of(inputs, "; ", cases_on_a_screen), "  "));
}

std::string limits_text(const Analysis& analysis) {
    std::string text;
    for (const std::string& limit : limits_of(analysis)) text += wrapped(limit, "  ");
    return text.empty() ? "" : "Not shown by this sweep\n" + text;
}

}  // namespace

std::vector<std::string> limits_of(const Analysis& analysis) {
    std::set<std::pair<std::string_view, std::string_view>> effective;
    for (const Attribution& item : analysis.attributions) {
        if (item.verdict == Verdict::changes_result) effective.emplace(item.baseline->kernel, item.flag);
    }
    std::map<std::string, FirstSeen> kernels_by_remark;
    FirstSeen to_add;
    for (const Attribution& item : analysis.attributions) {
        const std::string& kernel = item.baseline->kernel;
        // A flag that changes one of a kernel's outputs has been exercised, and has no need of a warning.
        if (!item.caveat.empty() && item.flag != whole_fast_math && !effective.contains({kernel, item.flag}))
            kernels_by_remark[fmt::format("{} changed no result ({})", item.flag, item.caveat)].index_of(
                kernel);
        if (item.verdict == Verdict::noise)
            kernels_by_remark["run-to-run variation hides what the flags do"].index_of(kernel);
        if (!item.add_variant.empty()) to_add.index_of('"' + item.add_variant + '"');
    }
    for (const Row* row : analysis.rows) {
        if (!row->is_library() && !row->result_id.empty() && !row->deterministic)
            kernels_by_remark["with determinism_runs = 1, variation may pass for a flag's effect"].index_of(
                row->kernel);
        if (const std::string warning = row->conditions.warning(); !warning.empty())
            kernels_by_remark[fmt::format("some timings are suspect ({})", warning)].index_of(row->kernel);
    }
    std::vector<std::string> limits;
    limits.reserve(kernels_by_remark.size() + 1);
    for (const auto& [remark, kernels] : kernels_by_remark)
        limits.push_back(fmt::format("{} in {}", remark, some_of(kernels.names(), ", ")));
    if (!to_add.names().empty())
        limits.push_back("to isolate each flag, add the variants " + some_of(to_add.names(), ", "));
    return limits;
}

std::string choice_text(const Choice& choice) {
    if (choice.variant == nullptr) return "no variant is ok in every case";
    std::string text = choice.variant->variant + speed_of_choice(choice);
    if (choice.tied > 0 && choice.speed != Speed::tie)
        text += ", tied with " + count_of(choice.tied, "other");
    if (choice.suspect > 0) text += "; suspect timings left out " + count_of(choice.suspect, "variant");
    return text + (choice.has_tolerance ? "" : " (without a tolerance, any error passes)");
}

std::string explain_causes(const Analysis& analysis, std::size_t most) {
    constexpr std::size_t most_named = 3;
    const std::vector<Finding> findings = findings_of(analysis);
    if (findings.empty()) return verdict_without_findings(analysis) + '\n';
    std::string text;
    std::vector<std::string> rest;
    for (std::size_t index = 0; index < findings.size(); ++index) {
        const Finding& finding = findings[index];
        if (index < most)
            text += finding.headline + '\n' + wrapped(fmt::to_string(fmt::join(finding.details, " ")), "  ");
        else
            rest.push_back(fmt::format("{} in {}", finding.cause, finding.row->kernel));
    }
    if (rest.empty()) return text;
    return text +
           wrapped(fmt::format("Also {}; explain --all shows each.", some_of(rest, ", ", most_named)), "");
}

std::string explain(const Analysis& analysis, bool everything) {
    std::vector<std::string> parts{
        "What changed the results, worst first (an ulp is the gap between neighbouring floats)\n" +
            explain_causes(analysis, everything ? SIZE_MAX : findings_on_a_screen),
        limits_text(analysis) + inputs_text(analysis.rows, everything),
        choices_text(analysis) + setting_text(analysis.choices, everything)};
    std::erase(parts, "");
    return fmt::to_string(fmt::join(parts, "\n"));
}

}  // namespace flagsweep

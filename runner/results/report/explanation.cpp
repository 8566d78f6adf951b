#include "results/report/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/text.hpp"
#include "model/framework.hpp"
#include "results/analysis/coverage.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t kernels_on_a_screen = 8;
constexpr std::size_t findings_in_full = 3;
constexpr std::size_t findings_on_a_screen = 12;

std::string left_to_explain(std::size_t all, std::size_t shown, std::string_view noun) {
    return all > shown ? fmt::format("and {}; explain --all shows each\n", count_of(all - shown, noun)) : "";
}

std::string statements_text(const Answer& answer, std::size_t most) {
    std::string text = answer.kernels.size() != 1 ? wrapped(answer.headline, "") : "";
    for (const auto& [kernel, statements] :
         std::span(answer.kernels).first(std::min(most, answer.kernels.size()))) {
        text += (text.empty() ? "" : "\n") +
                wrapped(fmt::format("{}: {}", kernel.empty() ? "All kernels together" : kernel,
                                    statements.front().text),
                        "", "    ");
        for (const Statement& statement : std::span(statements).subspan(1))
            text += wrapped(statement.text, "  ", "    ");
    }
    return text + left_to_explain(answer.kernels.size(), most, "more kernel");
}

std::string findings_text(const std::vector<Finding>& findings, bool everything) {
    const std::size_t shown = everything ? findings.size() : std::min(findings.size(), findings_on_a_screen);
    std::string text = findings.empty() ? "" : "\nFindings, worst first\n";
    for (std::size_t index = 0; index < shown; ++index) {
        text += wrapped(findings[index].headline, "", "    ");
        if (everything || index < findings_in_full)
            text += wrapped(fmt::to_string(fmt::join(findings[index].details, " ")), "  ");
    }
    return text + left_to_explain(findings.size(), shown, "more finding");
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
        {"  Triton", flags == MathFlags{.fmad = false} ? "kernel[grid](..., enable_fp_fusion=False)"
                                                       : "has no such setting"},
        {"  PyTorch", fmt::format("CUDAExtension(..., extra_compile_args={{\"nvcc\": [{}]}})", list)},
    });
}

/// How to set the variant that the answer speaks for, or else fast math as an example.
std::string setting_text(const Analysis& analysis, bool everything) {
    const Row* to_set = analysis.answer.to_set;
    if (const auto own = std::ranges::find_if(analysis.rows, is_frameworks_setting, &Row::compile_with);
        own != analysis.rows.end()) {
        if (to_set != nullptr) return fmt::format("To set {}\n  {}\n", to_set->variant, to_set->compile_with);
        return (*own)->compile_with.starts_with("cupy") ? "CuPy always adds -ftz=true.\n" : "";
    }
    if (to_set != nullptr && to_set->flags != MathFlags{})
        return fmt::format("To set {}\n{}", fmt::join(shortest_options(*to_set->flags), " "),
                           recipes_text(*to_set->flags));
    if (!everything)
        return "CuPy adds -ftz=true by itself. explain --all shows how to set flags in each tool.\n";
    return "Flags, such as use_fast_math, are set like this\n" + recipes_text(fast_math_flags);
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
    if (everything)
        return fmt::format("All of this holds for these inputs only\n  {}\n", fmt::join(inputs, "\n  "));
    if (inputs.size() > cases_on_a_screen)
        inputs[cases_on_a_screen] = fmt::format("and {} more", inputs.size() - cases_on_a_screen);
    inputs.resize(std::min(inputs.size(), cases_on_a_screen + 1));
    return "All of this holds for these inputs only\n" +
           wrapped(fmt::to_string(fmt::join(inputs, "; ")), "  ");
}

std::string results_text(const Analysis& analysis, bool everything) {
    return statements_text(analysis.answer, everything ? SIZE_MAX : kernels_on_a_screen) +
           findings_text(analysis.findings, everything);
}

}  // namespace

std::string answer_text(const Analysis& analysis, bool everything) {
    std::string text = results_text(analysis, everything);
    for (std::string sentence : coverage_of(analysis.rows)) {
        sentence.front() = static_cast<char>(std::toupper(sentence.front()));
        text += wrapped(sentence + '.', "", "    ");
    }
    return text;
}

std::string explain(const Analysis& analysis, bool everything) {
    std::string text = results_text(analysis, everything) +
                       (analysis.answer.limits.empty() ? "\n" : "\nNot shown by this sweep\n");
    for (const std::string& limit : analysis.answer.limits) text += wrapped(limit, "  ", "    ");
    return text + inputs_text(analysis.rows, everything) + setting_text(analysis, everything);
}

std::optional<Notice> missing_part(const Results& results) {
    const RunRecord& run = results.run.value();
    const std::size_t pending = results.pending();
    if (pending == 0) return std::nullopt;
    if (!run.shard.empty())
        return Notice{
            fmt::format("This is shard {} alone", run.shard),
            fmt::format("It lacks {} of the sweep; merge joins the shards.", count_of(pending, "variant"))};
    const std::size_t own = std::ranges::count_if(own_keys(run), [&](const std::string& key) {
        return !results.rows_by_key.contains(key) || results.outdated.contains(key);
    });
    if (own == 0)
        return Notice{"This run had only some kernels",
                      fmt::format("--kernel left out {}.", count_of(pending, "variant"))};
    return Notice{
        "This run is unfinished",
        fmt::format("{} not measured yet; {}.", count_of(own, "variant"),
                    results.outdated.empty() ? "the answer may still change"
                                             : "the tables show rows from before --fresh in their place")};
}

}  // namespace flagsweep

#include "results/analysis/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "results/analysis/coverage.hpp"
#include "results/analysis/statements.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

/// Bugs, and results that are wrong whatever the flags.
std::vector<Statement> warnings_on(const KernelView& kernel) {
    std::vector<std::string> bugs;
    std::vector<Statement> warnings;
    for (const Finding* finding : kernel.findings) {
        const bool is_unsure = finding->cause == cause::unexplained_variation;
        if (finding->harm == Harm::wrong_baseline || is_unsure) {
            const Row& row = *finding->row;
            const std::string_view said = finding->headline;
            const bool has_cases = row.case_name != row.kernel;
            warnings.push_back(
                {Topic::doubt,
                 is_unsure
                     ? fmt::format("{} varies from run to run, and we cannot tell whether that is a bug.",
                                   row.output)
                     : fmt::format("{}{}: {}", said.substr(row.case_name.size() + 2),
                                   has_cases ? ", in " + row.case_name : "", finding->details.front())});
            if (!row.rounding.empty()) warnings.back().text += fmt::format(" Note that {}.", row.rounding);
        }
        if (finding->harm != Harm::bug) continue;
        const SourcePosition& position = finding->diagnosis->position;
        const bool is_own =
            kernel.variants.empty() || finding->row->variant == kernel.variants.front()->first->variant;
        bugs.push_back(fmt::format(
            "{} ({}{}{})", meaning_of(finding->cause), finding->cause,
            position.line > 0
                ? fmt::format(" at {}:{}", std::filesystem::path(position.file).filename().string(),
                              position.line)
                : "",
            is_own ? "" : ", under " + finding->row->variant));
    }
    for (const Rows* rows : kernel.outputs) {
        const std::optional<double> noise = noise_limit(*rows);
        const auto may_be_chance = [&](const Row* row) {
            if (!row->tolerance || !row->tolerance->limit.starts_with("diff_")) return false;
            return row->status == Status::out_of_tolerance
                       ? distance_of(*row) <= *noise
                       : row->tolerance->limit == "diff_rel_l2_err" && row->spread > row->tolerance->most;
        };
        if (!noise || std::isinf(*noise) || std::ranges::none_of(*rows, may_be_chance)) continue;
        warnings.push_back(
            {Topic::doubt, fmt::format("{} varies from run to run by about as much as its tolerance allows, "
                                       "or more, so a variant may pass or fail by chance.",
                                       rows->front()->output)});
        break;
    }
    if (!bugs.empty())
        warnings.insert(warnings.begin(),
                        {Topic::bug, fmt::format("{}: {}. The results mean little until {} mended.",
                                                 bugs.size() > 1 ? "Bugs" : "A bug", listed(bugs),
                                                 bugs.size() > 1 ? "they are" : "it is")});
    return warnings;
}

bool has_bug(const KernelView& kernel) {
    return std::ranges::count(kernel.findings, Harm::bug, &Finding::harm) > 0;
}

std::vector<Statement> statements_on(const KernelView& kernel, const Choice* choice, const Row*& matching) {
    std::vector<Statement> statements = warnings_on(kernel);
    if (kernel.variants.empty()) return statements;
    const std::vector<Match> matches = matches_in(kernel);
    const auto add_matches = [&](Topic topic) {
        for (const Match& match : matches) {
            if (match.statement.topic == topic) statements.push_back(match.statement);
            if (matching == nullptr) matching = match.variant;
        }
    };
    add_matches(Topic::doubt);
    add_matches(Topic::same_as_yours);
    std::ranges::move(verdicts_on(kernel), std::back_inserter(statements));
    add_matches(Topic::unlike_yours);
    const bool any_ran = std::ranges::any_of(
        kernel.variants, [](const Summary* summary) { return summary->verdict != Fitness::failed; });
    if (has_bug(kernel) || !any_ran) return statements;
    for (const auto& statement :
         {yardstick_of(kernel), safe_flags_of(kernel),
          kernel.variants.size() > 1 ? fastest_of(*choice, hurt_elsewhere(kernel)) : std::nullopt}) {
        if (statement) statements.push_back(*statement);
    }
    if (statements.empty())
        statements.push_back(
            {Topic::differs, "Only the baseline ran, and it has no tolerance to judge it by."});
    return statements;
}

std::string headline_on_results(const Analysis& analysis, const Row* matching) {
    const auto worst = std::ranges::find_if(
        analysis.findings, [](const Finding& finding) { return finding.harm != Harm::failure; });
    const Harm harm = worst == analysis.findings.end() ? Harm::remark : worst->harm;
    FirstSeen kernels;
    FirstSeen settings;
    bool all_worsen = true;
    for (const Finding& finding : analysis.findings) {
        if (finding.harm != harm) continue;
        kernels.index_of(finding.row->kernel);
        settings.index_of(finding.effect ? finding.effect->setting : "run-to-run variation");
        all_worsen &= !finding.effect || finding.row->status == Status::out_of_tolerance;
    }
    const std::string named = listed(kernels.names(), 3);
    const bool is_one_kernel = kernels.names().size() == 1;
    const char* ending = settings.names().size() == 1 ? "s" : "";
    if (harm == Harm::bug)
        return fmt::format("{} {} that no flag mends.", named, is_one_kernel ? "has a bug" : "have bugs");
    if (matching != nullptr && analysis.choices.size() == 1)
        return matching->variant + " gives exactly your own result.";
    if (harm == Harm::wrong_baseline)
        return fmt::format("{} {} off already under the baseline.", named, is_one_kernel ? "is" : "are");
    if (harm == Harm::crosses_tolerance)
        return fmt::format("{} take{} {} {} tolerance.", listed(settings.names(), 3), ending, named,
                           all_worsen ? "out of" : "across the");
    if (harm == Harm::variation)
        return fmt::format("{} {} from run to run.", named, is_one_kernel ? "varies" : "vary");
    if (harm == Harm::change) {
        const bool all_safe = std::ranges::all_of(analysis.summaries, [](const Summary& summary) {
            return summary.first->is_library() || summary.is_safe();
        });
        const bool needs_yardstick = std::ranges::any_of(analysis.summaries, [](const Summary& summary) {
            return !summary.first->is_library() && summary.verdict == Fitness::differs;
        });
        const char* bound =
            needs_yardstick ? ", about as much as one ulp of the inputs does, or less" : ", within tolerance";
        return fmt::format("{} change{} the results{}.", listed(settings.names(), 3), ending,
                           all_safe ? bound : "");
    }
    const bool compared = std::ranges::any_of(analysis.outputs, [](const Rows& output) {
        return std::ranges::count_if(
                   output, [](const Row* row) { return !row->is_library() && row->difference; }) > 1;
    });
    return compared ? "No flag changed any result, on these inputs." : "No two variants were compared.";
}

std::string headline_of(const Analysis& analysis, const Row* matching) {
    if (analysis.rows.empty()) {
        const std::string on_searches = headline_on_searches(analysis.searches.lines);
        return on_searches.empty() ? "Nothing has been measured yet." : on_searches;
    }
    const std::size_t failed = std::ranges::count_if(analysis.rows, &Row::failed);
    if (failed == analysis.rows.size() && analysis.diagnoses.empty()) return "Every row failed.";
    return headline_on_results(analysis, matching) +
           (failed > 0 ? fmt::format(" {} failed.", count_of(failed, "row")) : "");
}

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
            kernels_by_remark[fmt::format("run-to-run variation hides what {} does", item.flag)].index_of(
                kernel);
        if (!item.add_variant.empty()) to_add.index_of('"' + item.add_variant + '"');
    }
    for (const Row* row : analysis.rows) {
        if (!row->is_library() && !row->result_id.empty() && !row->deterministic)
            kernels_by_remark["with determinism_runs = 1, variation may pass for a flag's effect"].index_of(
                row->kernel);
        if (row->reference.find(partial_shadow) != std::string::npos)
            kernels_by_remark["the shadow lost track of some values, so the errors may be too small,"]
                .index_of(row->kernel);
        if (const std::string warning = row->conditions.warning(); !warning.empty())
            kernels_by_remark[fmt::format("some timings are suspect ({})", warning)].index_of(row->kernel);
    }
    std::vector<std::string> limits = coverage_of(analysis.rows);
    for (const auto& [remark, kernels] : kernels_by_remark)
        limits.push_back(fmt::format("{} in {}", remark, listed(kernels.names())));
    // Triton has few of the flags.
    const auto is_tritons = [](const Row* row) {
        return row->compile_with.find("enable_fp_fusion=") != std::string::npos;
    };
    if (!to_add.names().empty() && std::ranges::none_of(analysis.rows, is_tritons))
        limits.push_back("to isolate each flag, add the variants " + listed(to_add.names()));
    if (!analysis.searches.problem.empty())
        limits.push_back("search.csv is left out: " + analysis.searches.problem);
    return limits;
}

}  // namespace

std::string_view to_string(Topic topic) {
    constexpr std::array names{
        "bug",          "doubt",     "same as yours", "fails",   "differs",   "within tolerance", "same bits",
        "unlike yours", "yardstick", "safe flags",    "fastest", "to search", "hurt elsewhere",   "searched"};
    return names.at(static_cast<std::size_t>(topic));
}

Answer answer_of(const Analysis& analysis) {
    FirstSeen names;
    std::vector<KernelView> kernels;
    const auto view_of = [&](const Row& row) -> KernelView& {
        const std::size_t index = names.index_of(row.kernel);
        return index < kernels.size() ? kernels[index] : kernels.emplace_back();
    };
    for (const Rows& output : analysis.outputs) view_of(*output.front()).outputs.push_back(&output);
    for (const Summary& summary : analysis.summaries) {
        if (!summary.first->is_library()) view_of(*summary.first).variants.push_back(&summary);
    }
    for (const Finding& finding : analysis.findings) view_of(*finding.row).findings.push_back(&finding);
    for (const SearchLine& line : analysis.searches.lines) {
        if (const auto name = std::ranges::find(names.names(), line.kernel); name != names.names().end())
            kernels[name - names.names().begin()].searches.push_back(&line);
    }

    Answer answer{.limits = limits_of(analysis)};
    auto choice = analysis.choices.begin();
    FirstSeen hurt;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        const Choice* own = kernels[index].variants.empty() ? nullptr : &*choice++;
        std::vector<Statement> statements = statements_on(kernels[index], own, answer.to_set);
        const bool calls_flags_safe =
            std::ranges::count(statements, Topic::safe_flags, &Statement::topic) > 0;
        std::ranges::move(searches_on(kernels[index], calls_flags_safe), std::back_inserter(statements));
        if (!statements.empty()) answer.kernels.push_back({names.names()[index], std::move(statements)});
        for (const std::string& label : hurt_elsewhere(kernels[index])) hurt.index_of(label);
    }
    std::ranges::stable_sort(answer.kernels, {}, [](const KernelAnswer& kernel) {
        // Each kernel leads with its match, but a failure elsewhere is worse news.
        const auto rank = [](const Statement& statement) {
            if (statement.topic == Topic::hurt_elsewhere) return Topic::fails;
            return statement.topic == Topic::same_as_yours
                       ? Topic::differs
                       : std::min(statement.topic, Topic::within_tolerance);
        };
        return rank(std::ranges::min(kernel.statements, {}, rank));
    });
    // One pointer to `search` serves all kernels.
    bool has_pointed = false;
    for (KernelAnswer& kernel : answer.kernels)
        std::erase_if(kernel.statements, [&](const Statement& statement) {
            return statement.topic == Topic::to_search && std::exchange(has_pointed, true);
        });
    answer.headline = headline_of(analysis, answer.to_set);
    if (std::ranges::any_of(analysis.rows, [](const Row* row) {
            return row->is_library() && row->variant == "recorded" && row->differs();
        }))
        answer.headline = "The replay does not give the recorded bits. " + answer.headline;
    if (!hurt.names().empty())
        answer.headline += fmt::format(" A search found inputs that {} hurt{}.", listed(hurt.names(), 3),
                                       hurt.names().size() == 1 ? "s" : "");
    if (std::ranges::any_of(kernels, has_bug)) return answer;
    if (const auto fastest =
            choice != analysis.choices.end() ? fastest_of(*choice, hurt.names()) : std::nullopt)
        answer.kernels.push_back({"", {*fastest}});
    for (auto faster = analysis.choices.rbegin();
         faster != analysis.choices.rend() && answer.to_set == nullptr; ++faster) {
        if (faster->speed == Speed::faster && std::ranges::count(hurt.names(), faster->variant->variant) == 0)
            answer.to_set = faster->variant;
    }
    return answer;
}

}  // namespace flagsweep

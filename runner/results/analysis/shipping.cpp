#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "results/analysis/factors.hpp"
#include "results/analysis/statements.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

/// Up to so many, each variant was most likely typed by hand.
constexpr std::size_t most_verdicts = 10;

Factors factors_of(const KernelView& kernel) {
    Rows firsts(kernel.variants.size());
    std::ranges::transform(kernel.variants, firsts.begin(), &Summary::first);
    return Factors(firsts);
}

/// Fast math, then the variants that are one option from the baseline, then the rest if they are few.
std::vector<std::size_t> typed_variants(const Factors& factors) {
    const auto rank_of = [&](std::size_t variant) {
        bool has_further = false;
        for (std::size_t factor = math_flags.size(); factor < factors.names().size(); ++factor)
            has_further |= factors.level(variant, factor) != 0;
        const MathFlags& flags = *factors.variants()[variant]->flags;
        if (!has_further && (flags == fast_math_flags || flags == MathFlags{})) return 0;
        const bool is_intrinsics_alone =
            flags.fast_intrinsics != factors.variants().front()->flags->fast_intrinsics;
        return factors.distance(variant) != 1 || is_intrinsics_alone ? 3 : has_further ? 2 : 1;
    };
    std::vector<std::size_t> typed;
    for (std::size_t variant = 1; variant < factors.variants().size(); ++variant) {
        if (rank_of(variant) < 3 || factors.variants().size() <= most_verdicts) typed.push_back(variant);
    }
    std::ranges::stable_sort(typed, {}, [&](std::size_t variant) {
        const MathFlags& flags = *factors.variants()[variant]->flags;
        return std::tuple(rank_of(variant), flags.fmad, !flags.ftz, flags.prec_div);
    });
    typed.resize(std::min(typed.size(), most_verdicts));
    return typed;
}

std::string figures_of(const Summary& summary) {
    const Row& row = *summary.worst;
    const Row& baseline = *summary.worst_baseline;
    if (row.failed()) return fmt::format("{} ({})", to_string(row.status), row.message);
    const bool has_both_errors = row.error && baseline.error && row.result_id != baseline.result_id;
    if (summary.verdict == Fitness::differs) {
        if (!row.difference) return "there is no baseline to compare it with";
        return difference_text(row) + (has_both_errors ? "; the " + error_change_text(baseline, row) : "");
    }
    std::string text = tolerance_text(row);
    const std::string limit = row.tolerance ? row.tolerance->limit : default_metric;
    if (!has_both_errors || limit.starts_with("diff_") ||
        (row.status == Status::ok && baseline.status == Status::ok && error_ratio(row, baseline) < 1.5))
        return text;
    if (const auto before = shown_error(baseline, limit); before && std::isfinite(*before))
        return text + fmt::format(" ({}: {})", baseline.variant, figure(*before));
    return text + "; the " + error_change_text(baseline, row);
}

/// What follows the variants' labels, for one and for several.
struct Predicate {
    Topic topic;
    std::string singular;
    std::string plural;
    std::string rest;

    bool operator==(const Predicate&) const = default;
};

Predicate predicate_of(const Summary& summary, const KernelView& kernel) {
    const Row& row = *summary.worst;
    const bool is_baseline = &summary == kernel.variants.front();
    std::string rest;
    if (summary.verdict == Fitness::same_bits && !is_baseline) {
        rest = fmt::format(" the same bits as {}{}", summary.worst_baseline->variant,
                           summary.same_code ? ", from the same machine code" : ", for these inputs");
    } else {
        const Row& first = *kernel.outputs.front()->front();
        const Row& last = *kernel.outputs.back()->front();
        const bool has_cases = first.case_name != last.case_name;
        if (has_cases || (kernel.outputs.size() > 1 && !row.failed()))
            rest = fmt::format(" in {}{}", has_cases ? row.case_name + ": " : "", row.output);
        if (summary.verdict <= Fitness::within_tolerance && !rest.empty()) rest = ", at worst" + rest;
        rest += ": " + figures_of(summary);
    }
    if (summary.is_partial) rest += fmt::format("; only {} ran it", count_of(summary.cases, "case"));
    if (summary.speed == Speed::faster || summary.speed == Speed::slower)
        rest += fmt::format("; {:.3g} times the speed", summary.speedup->ratio);
    switch (is_baseline ? std::max(summary.verdict, Fitness::within_tolerance) : summary.verdict) {
        case Fitness::same_bits: return {Topic::same_bits, "gives", "give", rest};
        case Fitness::within_tolerance:
            return {Topic::within_tolerance, "is within tolerance", "are within tolerance", rest};
        case Fitness::differs: return {Topic::differs, "differs", "differ", rest};
        default: return {Topic::fails, "fails", "fail", rest};
    }
}

}  // namespace

std::vector<Statement> verdicts_on(const KernelView& kernel) {
    std::vector<std::size_t> typed = typed_variants(factors_of(kernel));
    const Summary& baseline = *kernel.variants.front();
    const bool is_told = baseline.verdict == Fitness::out_of_tolerance &&
                         std::ranges::any_of(kernel.findings, [](const Finding* finding) {
                             return finding->harm == Harm::bug || finding->harm == Harm::wrong_baseline;
                         });
    // That the baseline does not differ from itself is no news.
    const bool is_own_judge = baseline.verdict <= Fitness::within_tolerance && baseline.worst->tolerance &&
                              baseline.worst->tolerance->limit.starts_with("diff_");
    if (!is_told && !is_own_judge && (baseline.verdict != Fitness::same_bits || baseline.worst->is_judged()))
        typed.push_back(0);
    std::vector<std::pair<Predicate, std::vector<std::string>>> groups;
    for (const std::size_t variant : typed) {
        const Predicate predicate = predicate_of(*kernel.variants[variant], kernel);
        auto group = std::ranges::find(groups, predicate, &decltype(groups)::value_type::first);
        if (group == groups.end()) group = groups.insert(group, {predicate, {}});
        group->second.push_back(kernel.variants[variant]->first->variant);
    }
    std::vector<Statement> statements;
    statements.reserve(groups.size());
    for (const auto& [predicate, labels] : groups)
        statements.push_back(
            {predicate.topic,
             fmt::format("{} {}{}.", listed(labels, most_verdicts + 1),
                         labels.size() > 1 ? predicate.plural : predicate.singular, predicate.rest)});
    return statements;
}

std::optional<Statement> safe_flags_of(const KernelView& kernel) {
    if (kernel.variants.size() < 2) return std::nullopt;
    const Factors factors = factors_of(kernel);
    std::vector<std::string> labels;
    std::set<std::pair<std::size_t, int>> settings;
    std::size_t combinations = 0;
    for (const std::size_t variant : typed_variants(factors)) {
        if (!kernel.variants[variant]->is_safe()) continue;
        labels.push_back(factors.variants()[variant]->variant);
        const MathFlags& flags = *factors.variants()[variant]->flags;
        combinations +=
            factors.distance(variant) > 1 && flags != fast_math_flags && flags != MathFlags{} ? 1 : 0;
        for (std::size_t factor = 0; factor < factors.names().size(); ++factor)
            settings.insert({{factor, 0}, {factor, factors.level(variant, factor)}});
    }
    const Summary* unsafe = nullptr;
    std::size_t safe = 0;
    for (std::size_t variant = 1; variant < kernel.variants.size(); ++variant) {
        safe += kernel.variants[variant]->is_safe() ? 1 : 0;
        bool is_combination = std::ranges::count(labels, factors.variants()[variant]->variant) == 0;
        for (std::size_t factor = 0; is_combination && factor < factors.names().size(); ++factor)
            is_combination = settings.contains({factor, factors.level(variant, factor)});
        combinations += is_combination ? 1 : 0;
        if (is_combination && unsafe == nullptr && !kernel.variants[variant]->is_safe())
            unsafe = kernel.variants[variant];
    }
    std::string text =
        (hurt_elsewhere(kernel).empty() ? "Safe flags: " : "Safe flags, on the config's own inputs: ") +
        listed(labels, most_verdicts);
    if (labels.empty())
        text += safe == 0 ? "none"
                          : fmt::format("none alone; summary.csv has {}", count_of(safe, "safe combination"));
    else if (unsafe != nullptr)
        text += fmt::format(", but not in every combination: {} is not safe", unsafe->first->variant);
    else if (labels.size() > 1)
        text += combinations > 0 ? ", alone or in any combination tried"
                                 : ", each alone; they were not tried together";
    if (std::ranges::any_of(kernel.variants, [](const Summary* summary) {
            return summary->verdict == Fitness::differs && !summary->is_within_yardstick();
        }))
        text += ". What changes the bits needs a tolerance to count as safe";
    return Statement{Topic::safe_flags, text + '.'};
}

std::optional<Statement> fastest_of(const Choice& choice, const std::vector<std::string>& hurt) {
    if (choice.variant == nullptr || !choice.speedup) return std::nullopt;
    if (choice.speed == Speed::unknown || choice.speed == Speed::suspect)
        return Statement{Topic::fastest, choice.speed == Speed::suspect
                                             ? "The timings are too suspect to rank the variants."
                                             : "There are too few samples to rank the variants."};
    std::string text = "Fastest safe variant: " + choice.variant->variant;
    if (choice.speed == Speed::tie)
        text += "; no other is surely faster";
    else
        text += fmt::format(", at {} the baseline's speed{}", speedup_text(*choice.speedup),
                            choice.tied > 0 ? ", tied with " + count_of(choice.tied, "other") : "");
    if (choice.suspect > 0) text += "; suspect timings left out " + count_of(choice.suspect, "variant");
    if (std::ranges::count(hurt, choice.variant->variant) > 0)
        text += "; but a search found inputs that it hurts";
    return Statement{Topic::fastest, text + '.'};
}

}  // namespace flagsweep

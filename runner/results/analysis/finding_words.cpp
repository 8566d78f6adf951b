#include "results/analysis/finding_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_instructions_named = 3;

/// The instructions that `more` has more of than `fewer`, the commonest first.
std::string surplus(const Row& more, const Row& fewer) {
    std::vector<std::pair<std::uint64_t, std::string>> extra;
    for (const auto& [name, count] : more.operations) {
        const auto other = fewer.operations.find(name);
        const std::uint64_t others = other == fewer.operations.end() ? 0 : other->second;
        if (count > others) extra.emplace_back(count - others, name);
    }
    std::ranges::stable_sort(extra, std::greater<>(), [](const auto& item) { return item.first; });
    std::vector<std::string> parts;
    for (const auto& [count, name] : extra) {
        if (parts.size() <= most_instructions_named)
            parts.push_back(parts.size() == most_instructions_named ? "others"
                                                                    : fmt::format("{} {}", count, name));
    }
    return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", "));
}

/// A journal without witnesses still has the element with the most ulps, which says nothing of a NaN.
template <typename Measured>
const WorstElement* telling_element(const Measured& measured, bool has_nonfinite) {
    const auto& element = measured.witness || has_nonfinite ? measured.witness : measured.worst;
    return element ? &*element : nullptr;
}

std::string against_truth(const Row& row) {
    const WorstElement* element =
        row.error ? telling_element(*row.error, row.error->nonfinite_mismatches > 0) : nullptr;
    return element == nullptr ? "" : cite(row, *element, "{} is {}, and should be {}.");
}

/// Rows know how they differ from the baseline only.
std::string change_text(const Effect& effect) {
    const Row& to = *effect.to;
    std::string text = "Under " + to.variant;
    if (effect.from != effect.baseline) text += ", against " + effect.from->variant;
    if (effect.from->result_id != effect.baseline->result_id || !to.difference)
        return text + ". " + against_truth(to);
    text += ": " + difference_text(to);
    // A new NaN shows in the difference; a finite miss, against the limit that it misses.
    const bool has_nonfinite = std::isinf(to.difference->max_ulp);
    if (to.status == Status::out_of_tolerance && effect.from->status == Status::ok && to.error &&
        to.error->witness && !has_nonfinite && !to.tolerance->limit.starts_with("diff_"))
        return text + "; " + against_truth(to);
    const WorstElement* element = telling_element(*to.difference, has_nonfinite);
    return text + (element == nullptr ? "." : cite(to, *element, "; {0} goes from {2} to {1}."));
}

std::string standing_text(const Row& from, const Row& to) {
    const char* standing = to.status == Status::out_of_tolerance     ? ", out of tolerance"
                           : from.status == Status::out_of_tolerance ? ", back within tolerance"
                                                                     : "";
    if (!from.error || !to.error)
        return to.status == Status::out_of_tolerance ? "That is out of tolerance." : "";
    return fmt::format("The {}{}.", error_change_text(from, to), standing);
}

std::string speed_change_text(const Effect& effect) {
    if (effect.speed == Speed::unknown) return "";
    if (effect.speed == Speed::tie) return "The speeds tie.";
    if (effect.speed == Speed::suspect) return "The timing is suspect.";
    return fmt::format("It runs at {} the speed.", speedup_text(*effect.speedup));
}

std::string advice_on_wrong_result(const Row& row) {
    if (!row.rounding.empty())
        return fmt::format("Note that {}: make the reference from the values that the kernel gets.",
                           row.rounding);
    const bool has_nonfinite = row.error->nonfinite_mismatches > 0;
    if (!has_nonfinite && row.error->max_ulp < 16 && row.type && traits(*row.type).is_float)
        return "That is only a few roundings: the tolerance may be too tight for this type.";
    if (row.is_self_judged())
        return has_nonfinite
                   ? "The same code with more precision differs there, so look for an overflow or underflow "
                     "on the way."
                   : "The reference is the same code with more precision, so rounding does this: look for a "
                     "subtraction that cancels, or a long sum. 'flagsweep trace' shows the lines.";
    if (has_nonfinite)
        return "Look for an overflow, a division by zero, or an argument outside a function's domain.";
    return row.reference.starts_with("file")
               ? "Check that the file comes from the same inputs and formula, and has digits enough."
               : "Check that the reference means the same operation, and whether the kernel's formula "
                 "cancels.";
}

}  // namespace

Finding diagnosis_finding(const Row& row, const Diagnosis& diagnosis) {
    return {.harm = diagnosis.is_bug()         ? Harm::bug
                    : diagnosis.is_variation() ? Harm::variation
                                               : Harm::remark,
            .row = &row,
            .cause = diagnosis.cause,
            .headline = fmt::format("{}, {}: in {}, {} ({})", row.case_name, row.variant, row.output,
                                    meaning_of(diagnosis.cause), diagnosis.cause),
            .details = {fmt::format("Evidence: {}.", diagnosis.evidence), diagnosis.advice},
            .diagnosis = &diagnosis};
}

Finding failure_finding(const Rows& alike) {
    const Row& row = *alike.front();
    return {.harm = Harm::failure,
            .row = &row,
            .cause = std::string(to_string(row.status)),
            .headline = fmt::format("{}: {}, {}{}: {}", to_string(row.status), row.case_name, row.variant,
                                    alike.size() > 1 ? " and " + count_of(alike.size() - 1, "more row") : "",
                                    row.message),
            .covered = alike};
}

Finding wrong_result_finding(const Row& row, bool is_baseline) {
    Finding finding{Harm::wrong_baseline, &row, "a wrong baseline",
                    fmt::format("{}: {} is off already under {}{}", row.case_name, row.output,
                                is_baseline ? "the baseline, " : "", row.variant)};
    const bool misses = row.status == Status::out_of_tolerance;
    const bool error_is_why = row.error && (!misses || !row.tolerance || !row.tolerance->limit.empty() ||
                                            row.error->nonfinite_mismatches > 0);
    if (!error_is_why) {
        finding.headline =
            fmt::format("{}: {} misses its tolerance under {}", row.case_name, row.output, row.variant);
        finding.details = {row.message + '.'};
        return finding;
    }
    const std::string why = misses ? row.message
                                   : fmt::format("rel_l2_err is {}, far more than rounding usually gives",
                                                 figure(shown_error(row).value_or(0)));
    const std::string element = against_truth(row);
    finding.details = {element.empty() ? why + '.' : fmt::format("{}; {}", why, element),
                       advice_on_wrong_result(row)};
    return finding;
}

Finding nonfinite_finding(const Row& row) {
    const auto [nans, infinities, first] = *row.nonfinite;
    return {nans > 0 ? Harm::wrong_baseline : Harm::remark,
            &row,
            nans > 0 ? "NaN" : "infinity",
            fmt::format("{}: {} of the {} values of {} are {} under {}", row.case_name,
                        nans > 0 ? nans : infinities, row.elements, row.output, nans > 0 ? "NaN" : "infinite",
                        row.variant),
            {fmt::format("{}[{}] is the first, and no input is NaN.", row.output, first),
             row.is_self_judged()
                 ? fmt::format("{} runs the same code, so it cannot tell whether they are right.",
                               row.reference_kind())
                 : "",
             "If they are meant, a reference with 'expr' or 'file' can say so."}};
}

void word_effect(const Row* from_program, const Row* to_program, Finding& finding) {
    const Effect& effect = *finding.effect;
    finding.headline =
        fmt::format("{}: {} changes with {} ({}){}", effect.to->case_name, effect.to->output, effect.setting,
                    effect.is_one_flag ? meaning_of(effect.setting) : "these flags together",
                    effect.only_with.empty() ? "" : ", only with " + effect.only_with);
    finding.details = {std::string(trim(change_text(effect))), standing_text(*effect.from, *effect.to),
                       speed_change_text(effect)};
    if (effect.to->spread)
        finding.details.push_back(fmt::format("Its own runs differ by only {}.", figure(*effect.to->spread)));
    if (from_program != nullptr && to_program != nullptr &&
        from_program->operations != to_program->operations)
        finding.details.push_back(fmt::format("Instructions out: {}; in: {}.",
                                              surplus(*from_program, *to_program),
                                              surplus(*to_program, *from_program)));
}

void weigh_variation(const Rows& variants, const Rows& within_noise, Finding& finding) {
    finding.covered.insert(finding.covered.end(), within_noise.begin(), within_noise.end());
    std::optional<double> spread;
    for (const Row* row : variants) spread = std::max(spread, row->spread);
    if (spread)
        finding.details.push_back(std::isinf(*spread)
                                      ? "Runs differ in which values are finite."
                                      : fmt::format("Runs differ by up to {} in norm.", figure(*spread)));
    if (finding.harm == Harm::bug) return;
    const Row& baseline = *variants.front();
    if (spread && baseline.status == Status::out_of_tolerance &&
        shown_error(baseline) > noise_limit(variants)) {
        finding.details.emplace_back("That is far too little to explain the error.");
    } else if (const auto missed = std::ranges::find(within_noise, Status::out_of_tolerance, &Row::status);
               missed != within_noise.end() || baseline.status == Status::out_of_tolerance) {
        finding.harm = Harm::crosses_tolerance;
        finding.details.push_back(
            fmt::format("{} misses the tolerance, and we cannot tell whether this variation is why.",
                        (missed != within_noise.end() ? **missed : baseline).variant));
    }
    if (!within_noise.empty())
        finding.details.push_back(
            fmt::format("It hides what the flags do in {}.", count_of(within_noise.size(), "variant")));
}

}  // namespace flagsweep

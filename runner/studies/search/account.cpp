#include "studies/search/account.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep::search {
namespace {

std::string with_commas(u64 count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
    return digits;
}

/// The shortest digits that give the value back.
std::string decimal_text(ElementType type, long double value) {
    if (std::isnan(value)) return "nan";
    if (!traits(type).is_float) return to_string(Value(value));
    return type == ElementType::f64 ? fmt::format("{}", static_cast<double>(value))
                                    : fmt::format("{}", static_cast<float>(value));
}

std::string hex_text(ElementType type, long double value) {
    if (!std::isfinite(value)) return decimal_text(type, value);
    if (traits(type).is_float) return fmt::format("{:a}", static_cast<double>(value));
    return fmt::format("{}{:#x}", value < 0 ? "-" : "", static_cast<u64>(std::fabs(value)));
}

std::string stretch_text(const Stretch& stretch, std::string (*spelt)(ElementType, long double)) {
    return fmt::format("{} values of {} to {}, between {} and {}", with_commas(stretch.count), stretch.first,
                       stretch.last, spelt(stretch.least.type, stretch.least.value),
                       spelt(stretch.least.type, stretch.greatest.value));
}

std::string inputs_text(const Exhibit& exhibit, std::string (*spelt)(ElementType, long double)) {
    std::vector<std::string> parts;
    parts.reserve(exhibit.inputs.size() + exhibit.stretches.size());
    for (const Reading& input : exhibit.inputs)
        parts.push_back(input.name + " = " + spelt(input.type, input.value));
    for (const Stretch& stretch : exhibit.stretches) parts.push_back(stretch_text(stretch, spelt));
    return fmt::to_string(fmt::join(parts, ", "));
}

std::string size_text(double size, Measure measure) {
    switch (measure) {
        case Measure::ulps: return figure(size, 4) + " ulp";
        case Measure::mean_ulps: return figure(size, 4) + " ulp on average";
        case Measure::absolute: return figure(size, 4);
        default: return figure(size, 4) + " of the value";
    }
}

std::string_view harm_name(Harm harm, double size) {
    constexpr std::array names{"rounding", "zero", "unlike_nonfinite", "new_nonfinite"};
    return harm == Harm::rounding && size == 0 ? "none" : names.at(static_cast<std::size_t>(harm));
}

std::string ranges_text(const Contest& contest) {
    const Space& space = contest.space;
    std::vector<std::string> parts;
    const auto add = [&](const std::string& name, ElementType type, const Domain& domain) {
        parts.push_back(fmt::format("{} in [{}, {}]", name, decimal_text(type, exact_value(type, domain.low)),
                                    decimal_text(type, exact_value(type, domain.high))));
    };
    for (std::size_t at = 0; at < space.open.scalars().size(); ++at)
        add(space.open.scalars()[at].name, space.open.scalars()[at].type,
            space.domains[space.views.size() + at]);
    std::set<u32> views(contest.lanes.slots.begin(), contest.lanes.slots.begin() + contest.lanes.inputs);
    for (const Spot& spot : contest.lanes.shared) views.insert(spot.view);
    for (const u32 view : views) add(space.views[view].name, space.views[view].type, space.domains[view]);
    return fmt::to_string(fmt::join(parts, ", "));
}

class Account {
public:
    Account(const Contest& contest, Outcome& outcome)
        : contest_(contest),
          outcome_(outcome),
          findings_(outcome.findings),
          line_(outcome.line),
          worst_(*outcome.exhibits[worst]),
          harm_(contest.measure == Measure::absolute && worst_.gap.harm == Harm::zero ? Harm::rounding
                                                                                      : worst_.gap.harm),
          is_harmless_(harm_ == Harm::rounding && worst_.figure == 0 && !worst_.gap.flips_zero),
          gap_(contest.baseline != nullptr ? "difference" : "error") {}

    std::string describe() {
        fill_line();
        if (is_harmless_) return wrapped(line_.summary, "  ");
        std::string text = wrapped(finding(), "  ") + values_table();
        for (const std::string& sentence : {other_records(), how_common(), tolerance(), claim()})
            if (!sentence.empty()) text += wrapped(sentence, "  ", "    ");
        return text;
    }

private:
    void fill_line() {
        const bool repeats = worst_.repeats && worst_.is_deterministic;
        line_.status = findings_.failure          ? "failed"
                       : !repeats                 ? "unrepeatable"
                       : findings_.is_proof()     ? "proved"
                       : outcome_.was_interrupted ? "interrupted"
                                                  : "found";
        line_.worst = worst_.figure;
        line_.harm =
            worst_.gap.flips_zero && worst_.figure == 0 ? "sign_of_zero" : harm_name(harm_, worst_.figure);
        if (const Exhibit* missing = first_to_miss()) line_.misses = missing->missed_limits.front();
        line_.element = worst_.output.name;
        line_.value = decimal_text(worst_.output.type, worst_.output.value);
        if (worst_.baseline) line_.baseline_value = decimal_text(worst_.output.type, *worst_.baseline);
        if (worst_.truth) line_.true_value = decimal_text(ElementType::f64, *worst_.truth);
        line_.inputs = inputs_text(worst_, decimal_text);
        line_.inputs_hex = inputs_text(worst_, hex_text);
        if (const auto& finite = outcome_.exhibits[largest_finite])
            line_.largest_finite = std::isfinite(finite->figure)
                                       ? finite->figure
                                       : size_in(findings_.best[largest_finite].score);
        if (const auto& absolute = outcome_.exhibits[largest_absolute]) {
            line_.largest_abs = absolute->gap.absolute;
            if (absolute->gap.absolute > 0) line_.largest_abs_inputs = inputs_text(*absolute, decimal_text);
        }
        line_.sampled = static_cast<double>(counted_from(0));
        if (!is_harmless_)
            line_.as_bad = static_cast<double>(counted_from(bin_of(findings_.best[worst].score)));
        line_.tries = static_cast<double>(findings_.tries);
        line_.ranges = ranges_text(contest_);
        line_.summary = is_harmless_ ? claim()
                                     : fmt::format("{} That is at {}. {}{}{}", finding(), line_.inputs,
                                                   tolerance(), line_.misses.empty() ? "" : " ", claim());
    }

    u64 counted_from(u32 bin) const {
        return std::reduce(findings_.counts.begin() + bin, findings_.counts.end());
    }

    std::string contrast(const Exhibit& exhibit) const {
        const std::string own = decimal_text(exhibit.output.type, exhibit.output.value);
        if (contest_.baseline == nullptr)
            return fmt::format("{} is {}, and should be {:.10g}", exhibit.output.name, own, *exhibit.truth);
        return fmt::format("{} is {}, where {} gives {}", exhibit.output.name, own, outcome_.baseline,
                           decimal_text(exhibit.output.type, *exhibit.baseline));
    }

    std::string finding() const {
        if (line_.harm == "sign_of_zero") return contrast(worst_) + ": only the sign of a zero differs.";
        if (harm_ > Harm::zero)
            return fmt::format("{}: {}.", contrast(worst_), score_text(score_of(harm_, 0), contest_.measure));
        return fmt::format("{}: {} is {}.", contrast(worst_), line_.metric, figure(worst_.figure, 4));
    }

    std::string values_table() const {
        std::vector<std::vector<std::string>> lines;
        const auto add = [&](const std::string& name, ElementType type, long double value) {
            lines.push_back({"    " + name, decimal_text(type, value), hex_text(type, value)});
        };
        for (const Reading& input : worst_.inputs) add(input.name, input.type, input.value);
        if (worst_.baseline && outcome_.baseline != line_.variant)
            add(outcome_.baseline, worst_.output.type, *worst_.baseline);
        add(line_.variant, worst_.output.type, worst_.output.value);
        if (worst_.truth)
            lines.push_back({"    true value", line_.true_value, "by " + worst_.truth_source});
        else
            lines.push_back({"    true value", "unknown", "give the kernel a formula as its reference"});
        std::string stretches;
        for (const Stretch& stretch : worst_.stretches)
            stretches += wrapped(stretch_text(stretch, decimal_text), "    ");
        return stretches + align_columns(lines);
    }

    std::string other_records() const {
        std::string text;
        if (const auto& finite = outcome_.exhibits[largest_finite];
            finite && line_.largest_finite > (harm_ > Harm::zero ? 0 : worst_.figure))
            text = fmt::format("Largest finite {}: {}, at {}. ", line_.metric,
                               figure(*line_.largest_finite, 4), inputs_text(*finite, decimal_text));
        const auto& absolute = outcome_.exhibits[largest_absolute];
        if (!absolute || absolute->gap.absolute == 0 ||
            (contest_.measure == Measure::absolute && harm_ == Harm::rounding))
            return text;
        return text + fmt::format("Largest absolute {}: {}, at {}: {}.",
                                  contest_.baseline != nullptr ? "change" : "error",
                                  figure(absolute->gap.absolute, 4), line_.largest_abs_inputs,
                                  contrast(*absolute));
    }

    /// What the tries of a bin, and of those above it, give.
    std::string harm_from(u32 bin) const {
        if (bin < first_grave_bin)
            return bin == 1
                       ? "any " + gap_
                       : size_text(std::ldexp(1.0, static_cast<int>(bin) - bin_of_one), contest_.measure) +
                             " or more";
        return score_text(score_of(static_cast<Harm>(bin - first_grave_bin + 1), 0), contest_.measure) +
               (bin + 1 < score_bins ? ", or worse" : "");
    }

    std::string how_common() const {
        constexpr u64 fewest_worth_citing = 100;
        const u64 all = counted_from(0);
        if (all < fewest_worth_citing && !findings_.is_proof()) return "";
        const std::string of_all = fmt::format(
            findings_.is_proof() ? fmt::runtime("of the {} inputs") : fmt::runtime("of {} random inputs"),
            with_commas(all));
        u32 bin = bin_of(findings_.best[worst].score);
        if (const u64 count = counted_from(bin); count > 0)
            return fmt::format("How common: {} {} ({}%) gave {}.", with_commas(count), of_all,
                               figure(100 * static_cast<double>(count) / static_cast<double>(all), 2),
                               harm_from(bin));
        // With none in n, the share is below 3 / n with 95% confidence.
        const std::string none = fmt::format("How common: likely under 1 in {}, since none {} gave {}.",
                                             with_commas(all / 3), of_all, harm_from(bin));
        while (bin > 0 && findings_.counts[bin] == 0) --bin;
        return bin == 0 ? none
                        : fmt::format("{} At worst, {} of them gave {}.", none,
                                      with_commas(findings_.counts[bin]), harm_from(bin));
    }

    /// The most ulps may be a tiny change, and the limit may be on the absolute one.
    const Exhibit* first_to_miss() const {
        for (const auto& exhibit : outcome_.exhibits)
            if (exhibit && !exhibit->missed_limits.empty()) return &*exhibit;
        return nullptr;
    }

    std::string tolerance() const {
        const Exhibit* missing = first_to_miss();
        if (missing == nullptr) return "";
        return fmt::format("{} misses the tolerance: {}.",
                           missing == &worst_ ? "This" : "At " + inputs_text(*missing, decimal_text) + " it",
                           line_.misses);
    }

    /// What the search does and does not show.
    std::string claim() const {
        const std::string tries = with_commas(findings_.tries);
        if (line_.status == "proved")
            return fmt::format(
                "This is a proof for {}: all {} inputs with {} were tried on the {}, and none {}.",
                line_.outputs, tries, line_.ranges, contest_.session.device_info().name,
                is_harmless_ ? "gives any " + gap_ : "is worse");
        std::string text;
        if (findings_.failure)
            text = fmt::format("Some inputs in range ended the search with a {}: {}. ",
                               to_string(findings_.failure->status()), findings_.failure->what());
        if (!worst_.is_deterministic)
            text += fmt::format("The kernel's bits vary from run to run, so the {} may be noise. ", gap_);
        else if (!worst_.repeats)
            text += fmt::format("The search saw {}, which did not repeat when the case ran alone. ",
                                score_text(findings_.best[worst].score, contest_.measure));
        text += fmt::format("Found {} in {} {} of {}, with {}{}. That is no bound: {} may exist.",
                            is_harmless_ ? "no " + gap_ : "nothing worse", tries,
                            findings_.tries == 1 ? "try" : "tries", line_.outputs, line_.ranges,
                            outcome_.was_interrupted ? ", before the interrupt" : "",
                            is_harmless_ ? "inputs that show one" : "worse inputs");
        if (findings_.has_tried_all && !findings_.doubt.empty())
            text += fmt::format(" The tries held all {} inputs of an element, but that is no proof: {}.",
                                with_commas(outcome_.census->points), findings_.doubt);
        if (findings_.all_would_take_s && findings_.doubt.empty())
            text += fmt::format(" Trying all {} would be a proof, and needs a --budget of about {}.",
                                with_commas(outcome_.census->points),
                                with_commas(static_cast<u64>(*findings_.all_would_take_s * 1.3) + 2));
        return text;
    }

    const Contest& contest_;
    const Outcome& outcome_;
    const Findings& findings_;
    SearchLine& line_;
    const Exhibit& worst_;
    Harm harm_;
    bool is_harmless_;
    std::string gap_;
};

}  // namespace

std::string describe(const Contest& contest, Outcome& outcome) {
    return Account(contest, outcome).describe();
}

std::string score_text(Score score, Measure measure) {
    if (score == flipped_zero) return "another sign of zero";
    switch (harm_in(score)) {
        case Harm::new_nonfinite: return "a new NaN or infinity";
        case Harm::unlike_nonfinite: return "another value for a NaN or infinity";
        case Harm::zero: return "a zero in place of a number";
        default: return size_text(size_in(score), measure);
    }
}

std::vector<MapCell> map_of(const Contest& contest, const Findings& findings) {
    const u32 inputs = contest.lanes.inputs;
    if (inputs != 1 && inputs != 2) return {};
    const u32 side = inputs == 1 ? curve_cells : map_side;
    const auto edge = [&](u32 slot, u32 cell) {
        const Domain& domain = contest.space.domains[contest.lanes.slots[slot]];
        return std::clamp(domain.format.value_at(domain.at_fraction(static_cast<double>(cell) / side)),
                          domain.least, domain.greatest);
    };
    const auto side_of = [&](u32 slot, u32 cell) {
        const u32 view = contest.lanes.slots[slot];
        const bool has_twin = inputs == 2 && contest.lanes.slots[1 - slot] == view;
        return MapCell::Side{
            has_twin ? contest.space.name_of(contest.lanes.spot(slot, 0)) : contest.space.views[view].name,
            edge(slot, cell), edge(slot, cell + 1)};
    };
    std::vector<MapCell> cells;
    for (u32 at = 0; at < (inputs == 1 ? curve_cells : map_cells); ++at) {
        MapCell& cell = cells.emplace_back(MapCell{side_of(0, inputs == 1 ? at : at / side)});
        if (inputs == 2) cell.y = side_of(1, at % side);
        const Score score = findings.map[at] == flipped_zero ? score_of(Harm::rounding, 0) : findings.map[at];
        if (score == 0) continue;
        cell.worst = harm_in(score) > Harm::zero ? HUGE_VAL : size_in(score);
        cell.harm = harm_name(harm_in(score), size_in(score));
    }
    return cells;
}

}  // namespace flagsweep::search

#include "results/analysis/attribution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "results/analysis/factors.hpp"

namespace flagsweep {
namespace {

/// Indices into Factors::variants.
struct VariantPair {
    std::size_t from = 0;
    std::size_t to = 0;
};
using VariantPairs = std::vector<VariantPair>;

bool has_result(const Row* row) { return !row->result_id.empty(); }

/// The variant's levels, but for those of the factors in [first, last).
std::string context_of(const Factors& factors, std::size_t variant, std::size_t first, std::size_t last) {
    std::string context;
    for (std::size_t factor = 0; factor < factors.names().size(); ++factor) {
        const int level = factor >= first && factor < last ? 0 : factors.level(variant, factor);
        context.append(reinterpret_cast<const char*>(&level), sizeof level);
    }
    return context;
}

/// Among variants alike in all else, pairs the one at the lowest level with each of the others.
VariantPairs pairs_along(const Factors& factors, std::size_t factor) {
    std::unordered_map<std::string, std::vector<std::size_t>> alike;
    for (std::size_t variant = 0; variant < factors.variants().size(); ++variant) {
        if (has_result(factors.variants()[variant]))
            alike[context_of(factors, variant, factor, factor + 1)].push_back(variant);
    }
    VariantPairs pairs;
    for (const auto& [context, variants] : alike) {
        const auto level = [&](std::size_t variant) { return factors.level(variant, factor); };
        const std::size_t from = *std::ranges::min_element(variants, {}, level);
        for (const std::size_t to : variants) {
            if (level(to) != level(from)) pairs.push_back({from, to});
        }
    }
    return pairs;
}

VariantPairs default_and_fast_math(const Factors& factors) {
    const Rows& variants = factors.variants();
    std::unordered_map<std::string, std::size_t> defaults;
    VariantPairs pairs;
    for (const MathFlags flags : {MathFlags{}, fast_math_flags}) {
        for (std::size_t variant = 0; variant < variants.size(); ++variant) {
            if (variants[variant]->flags != flags || !has_result(variants[variant])) continue;
            const std::string context = context_of(factors, variant, 0, math_flags.size());
            if (!flags.fast_intrinsics)
                defaults.emplace(context, variant);
            else if (defaults.contains(context))
                pairs.push_back({defaults[context], variant});
        }
    }
    return pairs;
}

/// The settings of other flags that every changing pair has, and that some pair lacks.
std::string conditions_of(const Factors& factors, const VariantPairs& changing, const VariantPairs& all) {
    std::vector<std::string> conditions;
    for (std::size_t factor = 0; factor < factors.names().size(); ++factor) {
        const int level = factors.level(changing.front().from, factor);
        const auto has_level = [&](const VariantPair& pair) {
            return factors.level(pair.from, factor) == level && factors.level(pair.to, factor) == level;
        };
        if (std::ranges::all_of(changing, has_level) && !std::ranges::all_of(all, has_level))
            conditions.push_back(factors.setting(factor, level));
    }
    return fmt::to_string(fmt::join(conditions, " "));
}

std::optional<Speedup> speedup_between(const Row& from, const Row& to) {
    if (!from.speedup || !to.speedup) return std::nullopt;
    if (from.code_id == to.code_id) return Speedup{1, 1, 1};
    Speedup speedup{.ratio = to.speedup->ratio / from.speedup->ratio};
    if (from.speedup->low && to.speedup->low) {
        speedup.low = *to.speedup->low / *from.speedup->high;
        speedup.high = *to.speedup->high / *from.speedup->low;
    }
    return speedup;
}

void add_figures(Attribution& attribution) {
    const Row& from = *attribution.from;
    const Row& to = *attribution.to;
    attribution.speedup = speedup_between(from, to);
    const auto is_suspect = [&](const Row& row) {
        return speed_of(row, *attribution.baseline) == Speed::suspect;
    };
    attribution.speed = judge_speed(attribution.speedup, is_suspect(from) || is_suspect(to));
    if (attribution.verdict == Verdict::noise) return;
    attribution.error_ratio = error_ratio(to, from);
    // Rows know their distance from the baseline only.
    const auto is_baseline_result = [](const Row& row) {
        return row.difference && row.difference->count == 0;
    };
    if (from.result_id == to.result_id)
        attribution.diff_max_ulp = 0;
    else if (is_baseline_result(from) || is_baseline_result(to))
        attribution.diff_max_ulp = metric_of(is_baseline_result(from) ? to : from, "diff_max_ulp");
}

std::string caveat_for(const Attribution& attribution) {
    const auto subnormals = attribution.baseline->subnormals;
    if (attribution.flag == "ftz" && subnormals == 0U) return "untested: no input or output was subnormal";
    if (attribution.flag == "ftz" && subnormals) return "subnormals were present, and changed nothing";
    return "the code changed, and other inputs may tell";
}

void judge_pairs(const Factors& factors, const VariantPairs& pairs, std::optional<double> noise,
                 Attribution& attribution) {
    const Rows& rows = factors.variants();
    const auto differing = [&](const VariantPairs& among, std::string Row::*id) {
        VariantPairs kept;
        std::ranges::copy_if(among, std::back_inserter(kept), [&](const VariantPair& pair) {
            return rows[pair.from]->*id != rows[pair.to]->*id;
        });
        return kept;
    };
    const VariantPairs recompiled = differing(pairs, &Row::code_id);
    VariantPairs changing = differing(recompiled, &Row::result_id);
    // Two outputs are at least as far apart as their distances from a third differ.
    std::erase_if(changing, [&](const VariantPair& pair) {
        return noise && !(std::fabs(distance_of(*rows[pair.to]) - distance_of(*rows[pair.from])) > *noise);
    });
    attribution.verdict = recompiled.empty()  ? Verdict::no_code_change
                          : !changing.empty() ? Verdict::changes_result
                          : noise             ? Verdict::noise
                                              : Verdict::no_result_change;
    const VariantPairs& witnesses = !changing.empty() ? changing : !recompiled.empty() ? recompiled : pairs;
    const VariantPair nearest = *std::ranges::min_element(witnesses, {}, [&](const VariantPair& pair) {
        return std::tuple(factors.distance(pair.from), pair.from, pair.to);
    });
    attribution.from = rows[nearest.from];
    attribution.to = rows[nearest.to];
    add_figures(attribution);
    if (!changing.empty()) attribution.only_with = conditions_of(factors, changing, pairs);
    if (attribution.verdict == Verdict::no_result_change) attribution.caveat = caveat_for(attribution);
}

/// A label one flag away from the baseline, with the baseline's further flags kept.
std::string isolating_variant(const Factors& factors, std::size_t factor) {
    const Row& baseline = *factors.variants().front();
    MathFlags flags = *baseline.flags;
    if (factor < math_flags.size()) flags.*math_flags[factor].member = !(flags.*math_flags[factor].member);
    if (factor == factors.names().size()) flags = flags == fast_math_flags ? MathFlags{} : fast_math_flags;
    std::vector<std::string> words = shortest_options(flags);
    for (std::size_t further = math_flags.size(); further < factors.names().size(); ++further) {
        const std::string setting =
            factors.setting(further, further == factor && factors.levels(further) > 1 ? 1 : 0);
        if (!setting.starts_with("no ")) words.push_back(setting);
    }
    return words.empty() ? "default" : fmt::to_string(fmt::join(words, " "));
}

}  // namespace

std::string_view to_string(Verdict verdict) {
    constexpr std::array names{"no_code_change", "no_result_change", "changes_result", "noise",
                               "not_isolated"};
    return names.at(static_cast<std::size_t>(verdict));
}

Attribution attribute_pair(const Row& baseline, const Row& from, const Row& to, std::string flag) {
    Attribution attribution{.baseline = &baseline,
                            .flag = std::move(flag),
                            .verdict = Verdict::changes_result,
                            .from = &from,
                            .to = &to};
    add_figures(attribution);
    return attribution;
}

double distance_of(const Row& row) {
    // A journal without the norm still has the ulps.
    constexpr double f32_ulp = 0x1p-23;
    return shown_error(row, "diff_rel_l2_err")
        .value_or(row.difference ? row.difference->max_ulp * f32_ulp : 0);
}

std::optional<double> noise_limit(const Rows& output_rows) {
    // The spread comes from a few runs. For one normal number and two repeats, chance passes this margin less
    // than once in a thousand.
    constexpr double margin = 30;
    // Repeats can agree by chance, so one variant that varies speaks for them all.
    if (std::ranges::count(output_rows, std::optional(false), &Row::deterministic) == 0) return std::nullopt;
    const std::optional<double> spread = (*std::ranges::max_element(output_rows, {}, &Row::spread))->spread;
    return !spread || std::ranges::any_of(output_rows, &Row::has_bug) ? HUGE_VAL : margin * *spread;
}

std::vector<Attribution> attribute(const std::vector<Rows>& outputs) {
    std::vector<Attribution> attributions;
    attributions.reserve(outputs.size() * (math_flags.size() + 1));
    for (const Rows& output_rows : outputs) {
        const Factors factors(output_rows);
        if (factors.variants().empty()) continue;
        const std::optional<double> noise = noise_limit(factors.variants());
        // One step past the last factor stands for -use_fast_math as a whole.
        for (std::size_t factor = 0; factor <= factors.names().size(); ++factor) {
            const bool is_whole = factor == factors.names().size();
            Attribution& attribution = attributions.emplace_back(
                Attribution{.baseline = factors.variants().front(),
                            .flag = is_whole ? std::string(whole_fast_math) : factors.names()[factor]});
            const VariantPairs pairs =
                is_whole ? default_and_fast_math(factors) : pairs_along(factors, factor);
            if (!pairs.empty())
                judge_pairs(factors, pairs, noise, attribution);
            else if (std::string label = isolating_variant(factors, factor);
                     std::ranges::count(output_rows, label, &Row::variant) == 0)
                attribution.add_variant = std::move(label);
        }
    }
    return attributions;
}

std::vector<DistinctResult> distinct_results(const std::vector<Rows>& outputs) {
    std::vector<DistinctResult> results;
    for (const Rows& output_rows : outputs) {
        const Factors factors(output_rows);
        if (noise_limit(factors.variants())) continue;
        std::vector<std::size_t> nearest_first;
        for (std::size_t variant = 0; variant < factors.variants().size(); ++variant) {
            if (has_result(factors.variants()[variant])) nearest_first.push_back(variant);
        }
        std::ranges::stable_sort(nearest_first, {},
                                 [&](std::size_t variant) { return factors.distance(variant); });
        std::unordered_map<std::string_view, std::size_t> places;
        for (const std::size_t variant : nearest_first) {
            const Row* row = factors.variants()[variant];
            const auto [place, is_new] = places.try_emplace(row->result_id, results.size());
            if (is_new) results.push_back({row});
            ++results[place->second].variants;
        }
    }
    return results;
}

}  // namespace flagsweep

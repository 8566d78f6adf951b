#include "results/analysis/effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "results/analysis/factors.hpp"

namespace flagsweep {
namespace {

/// A few flags of one size may add up to this many times the largest of them.
constexpr double most_compounding = 4;

/// A bit for each factor. The last bit stands for all from there on.
using FactorSet = std::uint64_t;

FactorSet set_of(std::size_t factor) { return FactorSet{1} << std::min<std::size_t>(factor, 63); }

bool misses(const Row& row) { return row.status == Status::out_of_tolerance; }

class EffectFinder {
public:
    explicit EffectFinder(const Rows& output_rows) : factors_(output_rows), rows_(factors_.variants()) {
        for (std::size_t variant = 0; variant < rows_.size(); ++variant) {
            if (!rows_[variant]->result_id.empty()) ran_.push_back(variant);
        }
        std::ranges::stable_sort(ran_, {}, [&](std::size_t variant) { return factors_.distance(variant); });
    }

    OutputEffects find(std::span<const Attribution> attributions) {
        if (ran_.empty()) return {};
        for (std::size_t factor = 0; factor < factors_.names().size(); ++factor) {
            const Attribution& item = attributions[factor];
            if (item.verdict != Verdict::not_isolated) isolated_ |= set_of(factor);
            if (item.verdict == Verdict::changes_result) add({item, setting_of(factor, place_of(item.to))});
        }
        const Row& anchor = *(found_.anchor = rows_[ran_.front()]);
        const std::optional<double> noise = noise_limit(rows_);
        for (const std::size_t variant : ran_) {
            const Row* row = rows_[variant];
            const bool has_anchors_bits = row->result_id == anchor.result_id;
            if (has_anchors_bits && !misses(*row)) continue;
            if (has_anchors_bits && misses(anchor))
                found_.like_baseline.push_back(row);
            else if (noise && (std::isinf(*noise) || distance_of(*row) <= *noise))
                found_.within_noise.push_back(row);
            else
                account_for(variant).covered.push_back(row);
        }
        return std::move(found_);
    }

private:
    std::size_t place_of(const Row* row) const { return std::ranges::find(rows_, row) - rows_.begin(); }

    FactorSet turned_in(std::size_t variant) const {
        FactorSet turned = 0;
        for (std::size_t factor = 0; factor < factors_.names().size(); ++factor)
            turned |=
                factors_.level(variant, factor) != factors_.level(ran_.front(), factor) ? set_of(factor) : 0;
        return turned;
    }

    /// As it is typed, but for the intrinsics, which have no option of their own.
    std::string setting_of(std::size_t factor, std::size_t variant) const {
        std::string setting = factors_.setting(factor, factors_.level(variant, factor));
        if (factor + 1 < math_flags.size()) std::ranges::replace(setting, '_', '-');
        return setting;
    }

    Effect& add(Effect effect) {
        needs_.push_back(turned_in(place_of(effect.to)));
        by_result_.try_emplace(effect.to->result_id, found_.effects.size());
        return found_.effects.emplace_back(std::move(effect));
    }

    Effect& account_for(std::size_t variant) {
        const Row& row = *rows_[variant];
        const auto is_as_bad = [&](const Effect& effect) {
            return misses(*effect.to) >= misses(row) &&
                   distance_of(row) <= most_compounding * distance_of(*effect.to);
        };
        if (const auto same = by_result_.find(row.result_id);
            same != by_result_.end() && is_as_bad(found_.effects[same->second]))
            return found_.effects[same->second];
        const FactorSet turned = turned_in(variant);
        Effect* largest = nullptr;
        for (std::size_t index = 0; index < needs_.size(); ++index) {
            Effect& effect = found_.effects[index];
            const bool applies =
                (needs_[index] & ~turned) == 0 && (turned & ~needs_[index] & ~isolated_) == 0;
            if (applies && is_as_bad(effect) &&
                (largest == nullptr || distance_of(*effect.to) > distance_of(*largest->to)))
                largest = &effect;
        }
        return largest != nullptr ? *largest : add(own_effect(variant, turned));
    }

    Effect own_effect(std::size_t variant, FactorSet turned) const {
        const Row& anchor = *rows_[ran_.front()];
        const Row& row = *rows_[variant];
        std::vector<std::string> names;
        std::vector<std::string> settings;
        const bool turns_fast_math_on = anchor.flags == MathFlags{} && row.flags == fast_math_flags;
        if (turns_fast_math_on) names = settings = {std::string(whole_fast_math)};
        for (std::size_t factor = turns_fast_math_on ? math_flags.size() : 0;
             factor < factors_.names().size(); ++factor) {
            if ((turned & set_of(factor)) == 0) continue;
            names.push_back(factors_.names()[factor]);
            settings.push_back(setting_of(factor, variant));
        }
        if (names.empty()) names = settings = {row.variant};
        return {attribute_pair(*rows_.front(), anchor, row, fmt::to_string(fmt::join(names, " "))),
                fmt::to_string(fmt::join(settings, " ")), names.size() == 1};
    }

    Factors factors_;
    const Rows& rows_;
    std::vector<std::size_t> ran_;  // the variants with a result, nearest the baseline first
    FactorSet isolated_ = 0;
    OutputEffects found_;
    std::vector<FactorSet> needs_;  // for each effect, all that its variant turns
    std::unordered_map<std::string_view, std::size_t> by_result_;
};

}  // namespace

OutputEffects effects_in(const Rows& output_rows, std::span<const Attribution> attributions) {
    return EffectFinder(output_rows).find(attributions);
}

std::tuple<bool, bool, double> harm_of(const Effect& effect) {
    const Row& from = *effect.from;
    const Row& to = *effect.to;
    const double size = std::fabs(distance_of(to) - distance_of(from));
    return {misses(to) != misses(from), (to.unlike_file == 0U) != (from.unlike_file == 0U),
            std::isnan(size) ? 0 : size};
}

}  // namespace flagsweep

#include "results/analysis/factors.hpp"

#include <algorithm>

namespace flagsweep {
namespace {

constexpr std::string_view flag_axis = "flag.";

std::string_view further_value(const Row& row, std::string_view name) {
    for (const auto& [axis, value] : row.axes) {
        if (axis.starts_with(flag_axis) && std::string_view(axis).substr(flag_axis.size()) == name)
            return value;
    }
    return {};
}

}  // namespace

Factors::Factors(const Rows& output_rows) {
    std::ranges::copy_if(output_rows, std::back_inserter(variants_),
                         [](const Row* row) { return !row->is_library(); });
    for (const MathFlag& flag : math_flags) names_.emplace_back(flag.column);
    for (const Row* row : variants_) {
        for (const auto& [axis, value] : row->axes) {
            if (axis.starts_with(flag_axis) &&
                std::ranges::count(names_, std::string_view(axis).substr(flag_axis.size())) == 0)
                names_.push_back(axis.substr(flag_axis.size()));
        }
    }
    values_.resize(names_.size());
    for (const Row* row : variants_) {
        for (std::size_t factor = 0; factor < math_flags.size(); ++factor)
            add_level(factor, *row->flags.*math_flags[factor].member ? "true" : "false");
        for (std::size_t factor = math_flags.size(); factor < names_.size(); ++factor)
            add_level(factor, further_value(*row, names_[factor]));
    }
}

void Factors::add_level(std::size_t factor, std::string_view value) {
    const auto [entry, is_new] =
        known_levels_.try_emplace({factor, value}, static_cast<int>(values_[factor].size()));
    if (is_new) values_[factor].push_back(value);
    levels_.push_back(entry->second);
}

std::string Factors::setting(std::size_t factor, int level) const {
    const std::string_view value = values_[factor][level];
    return value.empty() ? "no " + names_[factor] : names_[factor] + "=" + std::string(value);
}

std::size_t Factors::distance(std::size_t variant) const {
    std::size_t count = 0;
    for (std::size_t factor = 0; factor < names_.size(); ++factor)
        count += level(variant, factor) != 0 ? 1 : 0;
    return count;
}

}  // namespace flagsweep

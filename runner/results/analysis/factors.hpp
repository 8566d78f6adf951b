#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/row.hpp"

namespace flagsweep {

/// The variants of one case and output as points in the space of flags: the five math flags, then each
/// further one. The baseline is variant 0, and its value of each flag is level 0.
class Factors {
public:
    /// Library rows are left out.
    explicit Factors(const Rows& output_rows);

    const Rows& variants() const { return variants_; }
    const std::vector<std::string>& names() const { return names_; }
    int level(std::size_t variant, std::size_t factor) const {
        return levels_[variant * names_.size() + factor];
    }

    std::size_t levels(std::size_t factor) const { return values_[factor].size(); }

    /// "prec_div=false"
    std::string setting(std::size_t factor, int level) const;

    /// In how many flags the variant differs from the baseline.
    std::size_t distance(std::size_t variant) const;

private:
    void add_level(std::size_t factor, std::string_view value);

    Rows variants_;
    std::vector<std::string> names_;
    std::vector<std::vector<std::string_view>> values_;
    std::map<std::pair<std::size_t, std::string_view>, int> known_levels_;
    std::vector<int> levels_;
};

}  // namespace flagsweep

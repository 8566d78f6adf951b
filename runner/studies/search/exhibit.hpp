#pragma once

#include "studies/search/hunt.hpp"

namespace flagsweep::search {

/// A value that a result cites.
struct Reading {
    std::string name;
    ElementType type = ElementType::f32;
    long double value = 0;
};

/// Inputs of one view that are too many to list.
struct Stretch {
    std::string first;
    std::string last;
    std::size_t count = 0;
    Reading least;
    Reading greatest;
};

/// A try that was run again in the case itself, as `run` would, so that no figure rests on the search's
/// shortcuts.
struct Exhibit {
    Image image;
    std::vector<long double> scalars;
    /// Of the element that shows it best.
    Reading output;
    Gap gap{};
    std::optional<long double> baseline;
    std::optional<double> truth;
    std::string truth_source;
    std::vector<Reading> inputs;
    std::vector<Stretch> stretches;
    /// The metric's column in that element's row.
    double figure = 0;
    std::vector<std::string> missed_limits;
    /// Whether the lane scored what it had in the search.
    bool repeats = true;
    bool is_deterministic = true;
};

/// `baseline` is shown even where the reference judges. Throws VariantFailure.
Exhibit exhibit_of(const Contest& contest, const Program& baseline, const std::string& metric,
                   const Found& found, Record record);

/// Writes worst.toml and its inputs.
void save_case(const Config& config, const Space& space, const std::vector<Variant>& variants,
               const Image& image, const std::vector<long double>& scalars,
               const std::filesystem::path& folder);

inline constexpr const char* worst_config_name = "worst.toml";

}  // namespace flagsweep::search

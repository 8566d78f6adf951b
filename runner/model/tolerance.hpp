#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace flagsweep {

struct ElementTolerance {
    double atol = 0;
    double rtol = 0;

    bool operator==(const ElementTolerance&) const = default;
};

/// The limits on one output.
struct Tolerance {
    std::vector<std::pair<std::string, double>> limits;  // by column
    /// Against the reference, or without one against the baseline.
    std::optional<ElementTolerance> element;
    bool deterministic = false;

    bool operator==(const Tolerance&) const = default;
};

/// The name of `Tolerance::element` among the limits.
inline constexpr const char* element_limit = "atol + rtol";

/// How much of a limit a value takes. Above 1 it fails.
inline double share_of(double value, double limit) { return value == 0 ? 0 : value / limit; }

}  // namespace flagsweep

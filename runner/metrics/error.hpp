#pragma once

#include <optional>
#include <string>

#include "data/array.hpp"
#include "model/error_statistics.hpp"

namespace flagsweep {

/// The same figures whatever the thread count.
ErrorStatistics measure_error(const Array& output, const TrueValues& reference,
                              const std::optional<ElementTolerance>& tolerance);

/// Ulps are those of the baseline's elements.
Difference measure_difference(const Array& output, const Array& baseline);

/// Equal where the bits are, all NaNs as one. Starts with a letter.
std::string result_id(const Array& output);

}  // namespace flagsweep

#pragma once

#include <optional>
#include <string>

#include "data/array.hpp"
#include "model/error_statistics.hpp"
#include "model/tolerance.hpp"

namespace flagsweep {

/// The same figures whatever the thread count. `initial` is what an `inout` buffer held before the run:
/// padding and halos that nobody writes would rule the norms, so they are left out.
ErrorStatistics measure_error(const Array& output, const TrueValues& reference,
                              const Tolerance& tolerance = {}, const Array* initial = nullptr);

/// Ulps are those of the baseline's elements.
Difference measure_difference(const Array& output, const Array& baseline, const Tolerance& tolerance = {},
                              const Array* initial = nullptr);

/// The elements whose bits differ from the reference rounded to the output's type, all NaNs as one.
std::uint64_t count_unlike(const Array& output, const TrueValues& reference);

/// Nothing if the output has none but those that were in `initial`.
std::optional<NonFinite> find_nonfinite(const Array& output, const Array* initial);

/// Equal where the bits are, all NaNs as one. Starts with a letter.
std::string result_id(const Array& output);

}  // namespace flagsweep

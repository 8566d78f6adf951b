#pragma once

#include <string_view>

#include "model/row.hpp"

namespace flagsweep {

/// What one output's variants trade for speed: their error, or without a reference their distance from the
/// baseline.
std::string_view trade_off_metric(const Rows& output_rows);

/// The most accurate variant, and then each one that is surely faster than all that are more accurate. Of
/// tied ones the baseline stands, or else the shortest label. Suspect timings and infinite errors never
/// count.
Rows best_trade_offs(const Rows& output_rows);

}  // namespace flagsweep

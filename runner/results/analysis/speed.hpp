#pragma once

#include <optional>
#include <string_view>

#include "model/row.hpp"

namespace flagsweep {

/// What a speed-up may be called. Only `faster` is a win.
enum class Speed : std::uint8_t { unknown, suspect, tie, faster, slower };

/// Empty for `unknown`.
std::string_view to_string(Speed speed);

/// `tie` where the interval holds 1, and `unknown` without an interval.
Speed judge_speed(const std::optional<Speedup>& speedup, bool is_suspect);

/// "1.250 times (1.210 to 1.290)"; the speed-up must have an interval.
std::string speedup_text(const Speedup& speedup);

/// The verdict on the row's own speed-up.
Speed speed_of(const Row& row, const Row& baseline);

}  // namespace flagsweep

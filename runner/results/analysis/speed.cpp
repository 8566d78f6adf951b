#include "results/analysis/speed.hpp"

#include <fmt/format.h>

#include <array>

namespace flagsweep {

std::string_view to_string(Speed speed) {
    constexpr std::array names{"", "suspect", "tie", "faster", "slower"};
    return names.at(static_cast<std::size_t>(speed));
}

Speed judge_speed(const std::optional<Speedup>& speedup, bool is_suspect) {
    if (!speedup) return Speed::unknown;
    // A program is as fast as itself, however it was timed.
    if (speedup->low == 1 && speedup->high == 1) return Speed::tie;
    if (is_suspect) return Speed::suspect;
    if (!speedup->low || !speedup->high) return Speed::unknown;
    if (*speedup->low > 1) return Speed::faster;
    return *speedup->high < 1 ? Speed::slower : Speed::tie;
}

std::string speedup_text(const Speedup& speedup) {
    return fmt::format("{:.3f} times ({:.3f} to {:.3f})", speedup.ratio, speedup.low.value(),
                       speedup.high.value());
}

Speed speed_of(const Row& row, const Row& baseline) {
    // On the device the baseline is timed again beside each row. A host row is set against its first timing.
    const Row& on_device = row.backend == "host" ? baseline : row;
    return judge_speed(row.speedup, !on_device.conditions.warning().empty());
}

}  // namespace flagsweep

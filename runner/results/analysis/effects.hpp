#pragma once

#include <span>

#include "results/analysis/attribution.hpp"

namespace flagsweep {

/// What turning one flag, or several that no variant tells apart, does to one output of one case.
struct Effect : Attribution {
    /// The options that were turned, with their new values: "ftz=true".
    std::string setting;
    bool is_one_flag = true;
    /// The rows that it accounts for. None of them is much worse than `to`.
    Rows covered;
};

/// An output's variants that ran and that differ from the baseline or miss their tolerance, by cause.
struct OutputEffects {
    /// The baseline, or where it failed the nearest variant that ran. Null if none did.
    const Row* anchor = nullptr;
    std::vector<Effect> effects;
    Rows like_baseline;  // they miss the tolerance with the baseline's bits, and so does the baseline
    Rows within_noise;
};

/// `attributions` are those of this output.
OutputEffects effects_in(const Rows& output_rows, std::span<const Attribution> attributions);

/// Orders effects: by crossing the tolerance, then by reaching a reference file's bits, then by size.
std::tuple<bool, bool, double> harm_of(const Effect& effect);

}  // namespace flagsweep

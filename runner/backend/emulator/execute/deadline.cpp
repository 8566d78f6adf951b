#include "backend/emulator/execute/deadline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"

namespace flagsweep::emulator {

void Deadline::check_pace(double fraction_done) const {
    // Early estimates are rough, so they must miss by more.
    constexpr double longest_trial_s = 2;
    const double elapsed = elapsed_s();
    if (fraction_done >= 1 || elapsed < std::min(longest_trial_s, limit_s_ / 4)) return;
    const double estimate_s = elapsed / fraction_done;
    const double margin = 1 + std::max(0.0, 1 - 2 * elapsed / limit_s_);
    if (estimate_s > margin * limit_s_)
        throw VariantFailure(
            Status::timeout,
            fmt::format("too big to emulate: it would take about {:.{}f} s, and timeout_s allows {:g} s",
                        estimate_s, estimate_s < 10 ? 1 : 0, limit_s_),
            Fault::too_big_to_emulate);
}

}  // namespace flagsweep::emulator

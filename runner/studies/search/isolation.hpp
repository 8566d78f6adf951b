#pragma once

#include "studies/search/tries.hpp"

namespace flagsweep::search {

/// Trying each point in one lane proves something only if every lane computes the same function of its own
/// inputs alone. Probes cannot show that, since a rare branch may break it; the code can.
struct Isolation {
    /// Why the code does not show it, as a clause. Empty if it does.
    std::string doubt;
    /// One store of whole elements serves all lanes. Otherwise the code has copies, as for a vector or an
    /// unrolled loop, or stages, and the points are tried again in other lanes.
    bool is_plain = true;
};

Isolation isolation_of(const Contest& contest);

}  // namespace flagsweep::search

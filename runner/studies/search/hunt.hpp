#pragma once

#include "base/status.hpp"
#include "studies/search/isolation.hpp"

namespace flagsweep::search {

/// How long one search goes on. Time decides only where it stops, and whether it tries all points.
struct Effort {
    u64 seed = 0;
    std::optional<u64> tries;  // in place of the times
    Clock::time_point hunt_until;
    Clock::time_point prove_until;
    bool is_random = false;
};

struct Found {
    Score score = 0;
    std::size_t lane = 0;  // in its tile
    Ordinals values;
    Ordinals surroundings;
};

/// Where a lane has few enough points to try them all.
struct Census {
    u64 points = 0;
    Isolation isolation;
};

struct Findings {
    std::array<Found, record_count> best;
    u64 tries = 0;
    /// Of the random tries, or of all points.
    std::array<u64, score_bins> counts{};
    std::vector<Score> map = std::vector<Score>(map_cells);
    bool has_tried_all = false;
    std::string doubt;                       // why trying all is no proof
    std::optional<double> all_would_take_s;  // where that was possible, and did not fit
    std::optional<VariantFailure> failure;   // what ended it early

    bool is_proof() const { return has_tried_all && doubt.empty(); }
};

/// Is told the share that is done. False ends the search.
using Watcher = std::function<bool(double, const Findings&)>;

/// How many points a lane has, unless they are too many to think of trying them all.
std::optional<u64> points_in(const Contest& contest);

Findings hunt(const Contest& contest, TryRunner& runner, const Effort& effort,
              const std::optional<Census>& census, const Watcher& watcher);

}  // namespace flagsweep::search

#pragma once

#include "studies/search/account.hpp"
#include "studies/search/options.hpp"

namespace flagsweep::search {

/// Whether the output has a reference that can be computed for any inputs.
bool can_be_judged(const Output& output);

/// Searches the programs of one case, and learns its lanes and tilings once for them all. Its calls throw
/// VariantFailure.
class CaseSearch {
public:
    CaseSearch(Session& session, const Space& space, const SearchOptions& options, Measure measure);

    /// Each group of outputs with lanes of its own is a part.
    std::size_t parts();
    Contest contest(std::size_t part, const Program& program) const;
    Outcome run(std::size_t part, const Contest& contest, const Effort& effort, const Watcher& watcher);

private:
    std::size_t tiles_wanted(const Contest& contest, bool on_device) const;
    std::optional<Census> census_of(const Contest& contest) const;
    Findings hunt_with(bool on_device, std::size_t part, const Contest& contest, const Effort& effort,
                       const std::optional<Census>& census, const Watcher& watcher);

    Session& session_;
    const Space& space_;
    const SearchOptions& options_;
    Measure measure_;
    Case planned_;  // with its scalars moved into their ranges
    std::optional<Program> baseline_;
    std::optional<Prober> prober_;
    std::vector<Lanes> lanes_;
    std::map<std::pair<std::size_t, bool>, Tiling> tilings_;
};

}  // namespace flagsweep::search

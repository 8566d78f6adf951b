#pragma once

#include "engine/session.hpp"
#include "studies/search/lane/arena.hpp"
#include "studies/search/probes.hpp"

namespace flagsweep::search {

/// What one search compares.
struct Contest {
    Session& session;
    const Space& space;
    const Lanes& lanes;
    const Program& program;
    const Program* baseline;  // null: the reference judges
    Measure measure;

    Device& device() const { return session.devices().front(); }
    const Output& output(u32 view) const { return space.planned.outputs[view - space.inputs]; }
    bool is_promoted(u32 view) const { return baseline == nullptr && output(view).is_promoted(); }
    bool is_shadowed(u32 view) const { return baseline == nullptr && output(view).is_shadowed(); }
    bool needs_promotion() const;
    bool needs_shadow() const;
    /// The scalars and then the shared inputs, which stay the same through an episode, as the config has
    /// them.
    Ordinals surroundings() const;
    void surround(Image& image, const Ordinals& surroundings) const;
};

/// What an episode gave, laid out as in the Arena.
struct Haul {
    u32 generations = 0;
    std::vector<u64> winners;
    std::vector<u32> counts = std::vector<u32>(checksum_at + 1);
    std::vector<Score> map = std::vector<Score>(map_cells);
};

inline constexpr u32 most_elites = 20;

/// Makes tries, runs the programs on them, and scores them.
class TryRunner {
public:
    TryRunner(const Contest& contest, Tiling tiling);
    virtual ~TryRunner() = default;

    /// It may end early once `goes_on`, which is told the generations so far, says no. Throws VariantFailure.
    virtual Haul play(const Brief& brief, const Ordinals& elites, const Ordinals& surroundings,
                      const std::function<bool(u32)>& goes_on) = 0;
    /// Whether an episode of one generation costs little more than that generation.
    virtual bool has_cheap_episodes() const = 0;

    /// With its sizes, and with no memory but its tables.
    const Arena& arena() const { return arena_; }

protected:
    Contest contest_;
    Tiling tiling_;
    std::vector<u64> places_;
    Arena arena_{};
};

/// For any case. The host makes and scores the tries, and each generation is copied to the device and back.
std::unique_ptr<TryRunner> tries_on_host(const Contest& contest, const Tiling& tiling);

/// The device does it all, with kernels of our own around the user's.
bool can_try_on_device(const Contest& contest);
std::unique_ptr<TryRunner> tries_on_device(const Contest& contest, const Tiling& tiling);

/// The device's doubles could not settle a true value. The host's 256 bits can.
struct DoubtfulReference {};

}  // namespace flagsweep::search

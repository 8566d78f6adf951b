#include <algorithm>
#include <numeric>
#include <set>

#include "studies/search/probes.hpp"

// Most kernels cut their arrays into equal parts, one for each element or row. That is guessed from the
// shapes and then tested. Where it fails, as for a stencil, one output's inputs are traced and then shifted.
namespace flagsweep::search {
namespace {

constexpr std::size_t most_window_inputs = 16;
/// Beyond these, further inputs keep the config's values.
constexpr std::size_t most_lane_elements = std::size_t{1} << 22;
constexpr std::size_t most_shared_inputs = std::size_t{1} << 18;
constexpr std::array all_draws{Draw::from_config, Draw::evenly, Draw::boldly};

/// How a view's elements are dealt to the lanes.
enum class Cut : std::uint8_t { blocks, interleaved, shared };

struct Alignment {
    std::size_t lanes = 1;
    std::map<u32, Cut> cuts;  // by view, so the inputs come first
};

class LaneLearner {
public:
    LaneLearner(const Space& space, Prober& prober) : space_(space), prober_(prober), affects_(space.inputs) {
        for (const Draw kind : all_draws) {
            Image image = kind == Draw::from_config ? space.start : prober.drawn(kind);
            Prober::Outputs outputs = prober.run(image);
            bases_.emplace_back(std::move(image), std::move(outputs));
        }
        for (u32 view = 0; view < space.inputs; ++view) find_effects(view);
    }

    std::vector<Lanes> learn(const std::vector<u32>& outputs) {
        std::vector<Lanes> all;
        std::vector<Alignment> groups;
        for (const u32 output : outputs) {
            const Alignment found = align(output);
            const bool is_wide = elements_in_a_try(found) > most_window_inputs;
            if (auto window = is_wide ? window_of(output) : std::nullopt)
                all.push_back(std::move(*window));
            else if (const auto group = std::ranges::find_if(
                         groups, [&](const Alignment& other) { return go_together(found, other); });
                     group != groups.end())
                group->cuts.insert(found.cuts.begin(), found.cuts.end());
            else
                groups.push_back(found);
        }
        for (const Alignment& group : groups) all.push_back(lanes_of(group));
        return all;
    }

private:
    static std::size_t lane_of(std::size_t lanes, Cut cut, std::size_t index, std::size_t size) {
        return cut == Cut::blocks ? index / (size / lanes) : index % lanes;
    }

    std::vector<Cut> cuts_for(u32 view, std::size_t lanes) const {
        if (space_.size_of(view) % lanes != 0) return {};
        return space_.size_of(view) == lanes ? std::vector{Cut::blocks}
                                             : std::vector{Cut::blocks, Cut::interleaved};
    }

    void find_effects(u32 view) {
        for (std::size_t base = 0;
             base < bases_.size() && affects_[view].size() < space_.planned.outputs.size(); ++base) {
            Image image = bases_[base].first;
            prober_.redraw(image, view, all_draws[base]);
            const Prober::Outputs after = prober_.run(image);
            for (u32 output = space_.inputs; output < space_.views.size(); ++output) {
                for (std::size_t index = 0, size = space_.size_of(output);
                     index < size && !affects_[view].contains(output); ++index)
                    if (prober_.differ(bases_[base].second, after, {output, index}))
                        affects_[view].insert(output);
            }
        }
    }

    /// An input that showed no effect at all may have one in a rare branch, and so may any on an output that
    /// never changed.
    std::vector<u32> inputs_for(u32 output) const {
        const bool is_inert =
            std::ranges::none_of(affects_, [&](const auto& outputs) { return outputs.contains(output); });
        std::vector<u32> views;
        for (u32 view = 0; view < space_.inputs; ++view)
            if (is_inert || affects_[view].empty() || affects_[view].contains(output)) views.push_back(view);
        return views;
    }

    /// Changes a view in half of the lanes, and gives the outputs and their cuts that kept the other half.
    const std::set<std::pair<u32, Cut>>& unmoved(std::size_t lanes, u32 view, Cut cut, std::size_t trial) {
        const auto [entry, is_new] = trials_.try_emplace({lanes, view, cut, trial});
        if (!is_new) return entry->second;
        std::vector<bool> is_changed(lanes);
        Dice dice(trial, view);
        for (std::size_t lane = 0; lane < lanes; ++lane)
            is_changed[lane] = lane == 1 ? !is_changed[0] : dice.one_in(2);
        const auto& [base, before] = bases_[trial % bases_.size()];
        Image image = base;
        for (std::size_t index = 0, size = space_.size_of(view); index < size; ++index) {
            if (is_changed[lane_of(lanes, cut, index, size)])
                space_.set(image, {view, index}, prober_.draw(view, all_draws[trial % bases_.size()]));
        }
        const Prober::Outputs after = prober_.run(image);
        for (u32 output = space_.inputs; output < space_.views.size(); ++output) {
            for (const Cut own : cuts_for(output, lanes)) {
                bool holds = true;
                for (std::size_t index = 0, size = space_.size_of(output); holds && index < size; ++index)
                    holds = is_changed[lane_of(lanes, own, index, size)] ||
                            !prober_.differ(before, after, {output, index});
                if (holds) entry->second.emplace(output, own);
            }
        }
        return entry->second;
    }

    Cut cut_of(u32 view, std::size_t lanes, u32 output, Cut own) {
        const std::size_t trials = std::clamp<std::size_t>(256 / lanes, bases_.size(), 12);
        for (const Cut cut : cuts_for(view, lanes)) {
            std::size_t passed = 0;
            while (passed < trials && unmoved(lanes, view, cut, passed).contains({output, own})) ++passed;
            if (passed == trials) return cut;
        }
        return Cut::shared;
    }

    /// The most first.
    std::set<std::size_t, std::greater<>> likely_lane_counts(u32 output) const {
        const std::size_t size = space_.size_of(output);
        std::vector<std::size_t> parts{1, 2, 3, 4};
        std::size_t leading = 1;
        for (const std::size_t extent : space_.views[output].shape) parts.push_back(leading *= extent);
        for (u32 view = 0; view < space_.inputs; ++view)
            parts.push_back(std::gcd(size, space_.size_of(view)));
        for (const Launch& launch : space_.planned.workload.launches) {
            parts.insert(parts.end(), {launch.grid.volume(), launch.grid.volume() * launch.block.volume()});
            for (const Parameter& parameter : launch.parameters) {
                if (parameter.kind == Parameter::Kind::scalar && !traits(parameter.type).is_float &&
                    parameter.bytes.size() >= 4)
                    parts.push_back(load_as<u32>(reinterpret_cast<const char*>(parameter.bytes.data())));
            }
        }
        std::set<std::size_t, std::greater<>> counts;
        for (const std::size_t part : parts)
            if (part > 0 && size % part == 0) counts.insert({part, size / part});
        counts.erase(1);
        return counts;
    }

    /// Of the cuts that hold, the one that leaves the fewest inputs shared, and then the finest.
    Alignment align(u32 output) {
        std::vector<u32> inputs = inputs_for(output);
        Alignment best{1, {{output, Cut::blocks}}};
        for (const u32 view : inputs) best.cuts[view] = Cut::blocks;
        std::size_t fewest_shared = SIZE_MAX;
        for (const std::size_t lanes : likely_lane_counts(output)) {
            for (const Cut own : cuts_for(output, lanes)) {
                Alignment tried{lanes, {{output, own}}};
                std::size_t shared = 0;
                bool has_own_input = false;
                for (auto view = inputs.begin(); view != inputs.end() && shared < fewest_shared; ++view) {
                    const Cut cut = tried.cuts[*view] = cut_of(*view, lanes, output, own);
                    if (affects_[*view].empty() && inputs.size() > 1) continue;
                    shared += cut == Cut::shared ? space_.size_of(*view) : 0;
                    has_own_input |= cut != Cut::shared;
                }
                if (!has_own_input || shared >= fewest_shared) continue;
                best = std::move(tried);
                fewest_shared = shared;
                // A further cut must do better on these, so they end most trials early.
                std::ranges::stable_partition(inputs,
                                              [&](u32 view) { return best.cuts[view] == Cut::shared; });
            }
        }
        return best;
    }

    std::size_t elements_in_a_try(const Alignment& alignment) const {
        std::size_t count = 0;
        for (const auto& [view, cut] : alignment.cuts)
            if (view < space_.inputs)
                count += space_.size_of(view) / (cut == Cut::shared ? 1 : alignment.lanes);
        return count;
    }

    bool is_enumerable(const Alignment& alignment) const {
        double bits = 0;
        for (const auto& [view, cut] : alignment.cuts) {
            if (view >= space_.inputs) break;
            if (cut == Cut::shared) return false;
            const std::size_t count = space_.size_of(view) / alignment.lanes;
            bits += static_cast<double>(count) *
                    std::log2(static_cast<double>(space_.domains[view].high - space_.domains[view].low) + 1);
        }
        return bits <= 32 && space_.scalars.empty();
    }

    /// Not where that would cost one of them its proof.
    bool go_together(const Alignment& first, const Alignment& second) const {
        Alignment both = first;
        for (const auto& [view, cut] : second.cuts)
            if (both.cuts.emplace(view, cut).first->second != cut) return false;
        return first.lanes == second.lanes &&
               (is_enumerable(both) || (!is_enumerable(first) && !is_enumerable(second)));
    }

    Lanes lanes_of(const Alignment& alignment) const {
        Lanes lanes{.cover_all = true};
        std::vector<std::pair<std::size_t, std::size_t>> starts_and_steps;
        for (const auto& [view, cut] : alignment.cuts) {
            const std::size_t size = space_.size_of(view), each = size / alignment.lanes;
            for (std::size_t index = 0; cut == Cut::shared && index < std::min(size, most_shared_inputs);
                 ++index)
                lanes.shared.push_back({view, index});
            if (cut == Cut::shared) continue;
            lanes.are_dense |= dense_outputs_.contains(view);
            const std::size_t taken =
                view < space_.inputs ? std::min(each, most_lane_elements / space_.inputs) : each;
            for (std::size_t slot = 0; slot < taken; ++slot) {
                lanes.slots.push_back(view);
                starts_and_steps.emplace_back(cut == Cut::blocks ? slot : slot * alignment.lanes,
                                              cut == Cut::blocks ? each : 1);
            }
            if (view < space_.inputs) lanes.inputs = static_cast<u32>(lanes.slots.size());
        }
        lanes.count = std::clamp<std::size_t>(most_lane_elements / lanes.slots.size(), 1, alignment.lanes);
        for (const auto& [first, step] : starts_and_steps)
            for (std::size_t lane = 0; lane < lanes.count; ++lane)
                lanes.indices.push_back(first + lane * step);
        return lanes;
    }

    /// An element in the middle, since those at the edges are often special.
    std::optional<Spot> live_element(u32 output) const {
        std::size_t middle = 0;
        for (const std::size_t extent : space_.views[output].shape) middle = middle * extent + extent / 2;
        for (Spot spot{output, middle}; spot.index + 1 < space_.size_of(output); ++spot.index)
            if (prober_.differ(bases_[0].second, bases_[1].second, spot)) return spot;
        return std::nullopt;
    }

    /// Lanes of one output element each, whose inputs lie as those of `first` do.
    Lanes shifted_windows(const Spot& first, const std::vector<Spot>& own,
                          const std::vector<Spot>& next) const {
        const bool have_one_form = std::ranges::equal(own, next, {}, &Spot::view, &Spot::view);
        Lanes lanes;
        std::vector<std::pair<Spot, std::size_t>> moving;  // a step back wraps around, and so works too
        for (std::size_t at = 0; at < own.size(); ++at) {
            const std::size_t step = have_one_form ? next[at].index - own[at].index : 1;
            if (step == 0)
                lanes.shared.push_back(own[at]);
            else
                moving.emplace_back(own[at], step);
        }
        lanes.inputs = static_cast<u32>(moving.size());
        moving.emplace_back(first, 1);
        std::vector<std::vector<bool>> is_taken(space_.views.size());
        for (u32 view = 0; view < space_.views.size(); ++view) is_taken[view].resize(space_.size_of(view));
        for (const Spot& spot : lanes.shared) is_taken[spot.view][spot.index] = true;
        std::vector<std::size_t> shifts;
        const std::size_t size = space_.size_of(first.view);
        for (std::size_t turn = 0; turn < size && shifts.size() < most_lane_elements / moving.size();
             ++turn) {
            const std::size_t shift = (first.index + turn) % size - first.index;
            if (!std::ranges::all_of(moving, [&](const auto& slot) {
                    const std::size_t index = slot.first.index + shift * slot.second;
                    return index < is_taken[slot.first.view].size() && !is_taken[slot.first.view][index];
                }))
                continue;
            for (const auto& [spot, step] : moving) is_taken[spot.view][spot.index + shift * step] = true;
            shifts.push_back(shift);
        }
        lanes.count = shifts.size();
        for (const auto& [spot, step] : moving) {
            lanes.slots.push_back(spot.view);
            for (const std::size_t shift : shifts) lanes.indices.push_back(spot.index + shift * step);
        }
        return lanes;
    }

    std::optional<Lanes> window_of(u32 output) {
        const std::optional<Spot> first = live_element(output);
        const auto own =
            first ? prober_.inputs_of(*first, bases_[1].first, most_window_inputs) : std::nullopt;
        const auto next =
            own ? prober_.inputs_of({output, first->index + 1}, bases_[1].first, most_window_inputs)
                : std::nullopt;
        if (!next) {
            dense_outputs_.insert(output);
            return std::nullopt;
        }
        Lanes lanes = shifted_windows(*first, *own, *next);
        if (lanes.inputs == 0) return std::nullopt;
        const std::vector<bool> is_alike = prober_.alike_lanes(lanes, 1);
        std::vector<u64> kept;
        for (std::size_t at = 0; at < lanes.indices.size(); ++at)
            if (is_alike[at % lanes.count]) kept.push_back(lanes.indices[at]);
        lanes.indices = std::move(kept);
        lanes.count = lanes.indices.size() / lanes.slots.size();
        if (!is_alike.front() || lanes.count < 2) return std::nullopt;
        std::size_t readable = 0;
        for (const u32 view : inputs_for(output)) readable += space_.size_of(view);
        lanes.cover_all = lanes.count == space_.size_of(output) && lanes.count * lanes.inputs == readable;
        return lanes;
    }

    const Space& space_;
    Prober& prober_;
    std::vector<std::pair<Image, Prober::Outputs>> bases_;  // by kind of draw
    std::vector<std::set<u32>> affects_;  // by input: the outputs that it was seen to change
    std::set<u32> dense_outputs_;
    std::map<std::tuple<std::size_t, u32, Cut, std::size_t>, std::set<std::pair<u32, Cut>>> trials_;
};

}  // namespace

std::vector<Lanes> learn_lanes(const Space& space, Prober& prober, const std::vector<u32>& outputs) {
    return LaneLearner(space, prober).learn(outputs);
}

}  // namespace flagsweep::search

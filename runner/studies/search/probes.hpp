#pragma once

#include <deque>

#include "studies/search/bench.hpp"

namespace flagsweep::search {

/// Parts of a case that can each hold a try of their own: some outputs, and the inputs that only they read.
struct Lanes {
    std::size_t count = 1;
    std::vector<u32> slots;  // the view of each of a lane's inputs, and then of its outputs
    u32 inputs = 0;
    std::vector<u64> indices;  // by slot and lane
    /// Inputs that all lanes read.
    std::vector<Spot> shared;
    /// Each element of these outputs is in a lane, or could be, with all the inputs that it may read.
    bool cover_all = false;
    /// An output element reads more inputs than can be traced one by one.
    bool are_dense = false;

    Spot spot(u32 slot, std::size_t lane) const { return {slots[slot], indices[slot * count + lane]}; }
    /// The outputs' views, each once.
    std::vector<u32> outputs() const;
};

/// How a probe draws its inputs. A change that one kind hides, in NaNs or in a branch, another may show.
enum class Draw : std::uint8_t { from_config, evenly, boldly };

/// Finds out what a kernel reads by changing inputs and watching outputs. Its draws are the same in each
/// search, and its calls throw VariantFailure.
class Prober {
public:
    /// By program and buffer.
    using Outputs = std::vector<std::vector<MappedMemory>>;

    Prober(const Space& space, const Case& planned, Device& device,
           const std::vector<const Program*>& programs);

    Outputs run(const Image& image);
    bool differ(const Outputs& first, const Outputs& second, const Spot& output) const;

    u64 draw(u32 view, Draw kind);
    void redraw(Image& image, u32 view, Draw kind);
    Image drawn(Draw kind);

    /// The inputs that one output element depends on. Nothing if they are more than `most`, or cost too much
    /// to find.
    std::optional<std::vector<Spot>> inputs_of(const Spot& output, const Image& image, std::size_t most);

    /// By lane: whether its outputs follow from its own inputs alone, and as those of the first lane do.
    /// With several `points` in a launch, a lane that reads its neighbour shows too.
    std::vector<bool> alike_lanes(const Lanes& lanes, u32 points);

    /// The fastest way of running up to `count` tiles that gives the lanes the bits of the case itself.
    Tiling tiling_for(const Lanes& lanes, std::size_t count);

    /// The emulator's work for one run, once there has been one; 0 on a GPU.
    std::uint64_t instructions() const { return instructions_; }

private:
    bool reads_many(const Spot& output, const Image& image, const Outputs& before);
    bool matters(const Spot& output, const Image& image, const Outputs& before, const Spot& first,
                 std::size_t end);
    bool keeps_bits(const Lanes& lanes, const Tiling& tiling,
                    const std::vector<std::pair<Image, Outputs>>& samples);

    const Space& space_;
    const Case& planned_;
    Device& device_;
    Bench bench_;
    std::deque<Device::Loaded> programs_;
    Dice dice_{0, 0};
    std::uint64_t instructions_ = 0;
    std::size_t runs_ = 0;
};

/// For these outputs' views. Those that share their lanes are searched together.
std::vector<Lanes> learn_lanes(const Space& space, Prober& prober, const std::vector<u32>& outputs);

}  // namespace flagsweep::search

#pragma once

#include <array>

#include "model/trace.hpp"
#include "studies/search/space.hpp"

namespace flagsweep::search {

/// A small case many times over in one run, each *tile* with memory of its own.
struct Tiling {
    std::size_t count = 1;
    /// One larger launch serves all tiles. Otherwise each tile has its own launches.
    bool is_stacked = false;
    std::uint32_t Dim3::*axis = &Dim3::x;  // of the grid that grows
    std::string size_name;                 // the integer argument that grows with it, if any

    /// From one tile to the next, with f32 not yet promoted. A symbol's one copy serves all tiles.
    std::size_t stride(const DeviceBuffer& buffer) const;
    Workload applied_to(const Case& planned, bool promoted) const;
    /// Writes a buffer's stored bytes to every tile.
    void fill(const DeviceBuffer& buffer, std::span<const std::byte> stored, bool promoted,
              std::span<std::byte> into) const;
};

/// A workload whose inputs the host changes in place between runs.
class Bench {
public:
    Bench(Device& device, Workload workload);

    /// With the same buffers.
    void set_workload(Workload workload) { workload_ = std::move(workload); }
    const Workload& workload() const { return workload_; }

    /// It is uploaded by the next run.
    std::span<std::byte> edit(std::size_t buffer);
    std::span<const std::byte> input(std::size_t buffer) const {
        return inputs_[buffer].mappings[0]->bytes();
    }
    void fill(const Case& planned, const Tiling& tiling, const Image& image, bool promoted = false);

    /// These throw VariantFailure.
    RunReport run(Device::Loaded& program);
    TraceReport trace(Device::Loaded& program, const TraceRequest& request);
    MappedMemory read(std::size_t buffer) { return device_.read(buffer); }
    /// By buffer; empty for all but outputs.
    std::vector<MappedMemory> read_outputs();

private:
    void upload();

    /// A device uploads what has another mapping than last time, so the same memory has two.
    struct Input {
        std::array<std::shared_ptr<MappedMemory>, 2> mappings;
        bool is_edited = false;
    };

    Device& device_;
    Workload workload_;
    std::vector<Input> inputs_;  // by buffer
};

}  // namespace flagsweep::search

#pragma once

#include <span>
#include <vector>

#include "backend/emulator/machine/addresses.hpp"
#include "base/mapped_memory.hpp"
#include "model/workload.hpp"

namespace flagsweep::emulator {

/// The memory of a workload's buffers, which all its programs use in turn.
class Buffers {
public:
    Buffers() = default;
    explicit Buffers(const std::vector<DeviceBuffer>& buffers);

    /// The address space up to the last buffer. A program's variables come after it.
    std::span<Region> regions() { return regions_; }
    /// The memory that the buffer's name means at present.
    u64 region_index(std::size_t buffer) const { return first_buffer_region + homes_.at(buffer); }
    std::span<std::byte> bytes(std::size_t buffer) const;

    /// Undoes every exchange, and gives each buffer what it holds when a run starts.
    void reset(u8 poison);
    void replace(std::size_t buffer, std::span<const std::byte> initial);
    void exchange(std::size_t first, std::size_t second);

private:
    std::vector<DeviceBuffer> buffers_;
    std::vector<MappedMemory> storage_;
    std::vector<Region> regions_;
    std::vector<std::size_t> homes_;
};

}  // namespace flagsweep::emulator

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/descriptor.hpp"

namespace flagsweep {

enum class Sharing : std::uint8_t { this_process, with_workers };

/// Zeroed, page-aligned memory that costs nothing until it is touched, so threads can fault it in together.
class MappedMemory {
public:
    MappedMemory() = default;
    /// Throws MachineError when the memory cannot be had.
    explicit MappedMemory(std::size_t bytes, Sharing sharing = Sharing::this_process);
    /// Maps memory that another process shared.
    explicit MappedMemory(Descriptor shared);

    std::span<std::byte> bytes() { return {start_.get(), start_.get_deleter().size}; }
    std::span<const std::byte> bytes() const { return {start_.get(), start_.get_deleter().size}; }

    /// Faults the pages in on all threads, ahead of a single thread that will fill them.
    void populate();

    /// To send to a worker; -1 unless the memory is shared.
    int descriptor() const { return descriptor_.get(); }

private:
    struct Unmap {
        std::size_t size;
        bool is_shared;
        void operator()(std::byte* start) const noexcept;
    };

    void map(std::size_t size);

    Descriptor descriptor_;
    std::unique_ptr<std::byte, Unmap> start_{nullptr, Unmap{0, false}};
};

/// What this process can use: the machine's memory, or its control group's limit if that is lower.
std::uint64_t host_memory_bytes();

}  // namespace flagsweep

#pragma once

#include <atomic>
#include <string>

#include "backend/emulator/machine/op.hpp"

/// Every buffer and variable lies alone in the middle of a wide range of addresses. So an address names
/// its object, even after an index has run off either end.
namespace flagsweep::emulator {

constexpr unsigned region_shift = 40;

/// Regions 1 and 2 are the windows through which generic addresses reach shared and local memory.
constexpr u64 shared_region = 1;
constexpr u64 local_region = 2;
constexpr u64 function_region = 3;
constexpr u64 parameter_region = 4;
constexpr u64 first_buffer_region = 5;

constexpr u64 region_of(u64 address) { return address >> region_shift; }
constexpr u64 region_start(u64 region) { return (2 * region + 1) << (region_shift - 1); }

/// Shared addresses have 32 bits, divided among the arrays in the same way.
constexpr unsigned shared_shift = 20;
constexpr u32 most_shared_arrays = (1U << (32 - shared_shift)) - 1;
constexpr u32 shared_array_of(u32 address) { return (address >> shared_shift) - 1; }
constexpr u32 shared_array_start(u32 array) { return (2 * array + 3) << (shared_shift - 1); }

/// The local address of the bottom of each thread's stack.
constexpr u32 stack_start = 1U << 24;
constexpr u32 most_stack_bytes = 512 * 1024;

/// A buffer, a variable in global or constant memory, or a launch's parameters.
struct Region {
    std::string name;
    std::byte* data = nullptr;
    u64 bytes = 0;
    bool writable = true;
    /// Since it was last reset.
    bool written = false;
    /// False for an input, which needs no watching until it is written after all.
    bool expects_writes = true;

    void mark_written() {
        const std::atomic_ref flag(written);
        if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
    }
};

}  // namespace flagsweep::emulator

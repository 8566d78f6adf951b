#pragma once

#include <array>
#include <cstdint>

#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

/// Blocks run in a shuffled order, which defeats the processor's prefetching. But a block mostly touches what
/// the one before it did, moved by some distance, and its first access tells that distance. No result depends
/// on the guess.
class Footprint {
public:
    void start_block() { is_new_block_ = true; }

    /// A warp's access to global memory that starts at this address of the host's, which need not be valid.
    void note(unsigned warp, std::uintptr_t address) {
        if (is_new_block_) prefetch(address - firsts_[warp]);
        if ((warps_seen_ >> warp & 1U) == 0) firsts_[warp] = address;
        warps_seen_ |= Mask{1} << warp;
        if (count_ < places_.size()) places_[count_++] = address;
    }

private:
    void prefetch(std::uintptr_t distance) {
        for (std::size_t index = 0; index < count_; ++index) {
            const std::uintptr_t place = places_[index] + distance;
            __builtin_prefetch(reinterpret_cast<const void*>(place));
            __builtin_prefetch(reinterpret_cast<const void*>(place + sizeof(CacheLine)));
        }
        is_new_block_ = false;
        warps_seen_ = 0;
        count_ = 0;
    }

    bool is_new_block_ = true;
    Mask warps_seen_ = 0;
    std::size_t count_ = 0;
    Lanes<std::uintptr_t> firsts_{};
    std::array<std::uintptr_t, 64> places_{};
};

}  // namespace flagsweep::emulator

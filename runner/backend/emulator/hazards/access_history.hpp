#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

/// One thread's access to a granule: as many bytes as the kernel's narrowest store writes.
struct Touch {
    u32 block = 0;  // numbered as they start
    u32 time = 0;   // on a clock that ticks at each synchronisation
    int location = -1;
    u16 thread = 0;
    bool happened = false;
    Access kind = Access::plain;
};

/// What is remembered of a granule. Forgetting can hide a race, and never invents one.
struct History {
    Touch write;
    /// The latest, and one by another thread: a writer is at most one of the two.
    std::array<Touch, 2> reads;
    bool initialised = false;
    /// The value was written again, so a reader may owe it to a write of its own.
    bool confirmed = false;
    bool read_since_write = false;
    /// Its writer replaced a value of its own, just after reading another thread's.
    bool accumulated = false;
    u16 copies_in_flight = 0;
};

/// Histories for the global memory that a launch has touched lately.
class GlobalHistory {
public:
    History& at(std::uintptr_t granule) {
        if (latest_ == nullptr || granule / page_granules != latest_number_) {
            if (pages_.size() == most_pages) clear();
            latest_number_ = granule / page_granules;
            latest_ = &pages_[latest_number_];
        }
        return (*latest_)[granule % page_granules];
    }

    void clear() {
        pages_.clear();
        latest_ = nullptr;
    }

private:
    static constexpr std::size_t page_granules = 32;
    static constexpr std::size_t most_pages = 1 << 16;  // about 100 MiB
    using Page = std::array<History, page_granules>;

    std::unordered_map<std::uintptr_t, Page> pages_;
    Page* latest_ = nullptr;
    std::uintptr_t latest_number_ = 0;
};

}  // namespace flagsweep::emulator

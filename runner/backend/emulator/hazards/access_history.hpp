#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

/// One thread's access to some bytes of a word.
struct Touch {
    u32 block = 0;  // numbered as they start
    u32 time = 0;   // on a clock that ticks at each synchronisation
    int location = -1;
    u16 thread = 0;
    u8 bytes = 0;  // a bit for each; none if there was no access
    Access kind = Access::plain;
};

/// What is remembered of four bytes of memory. Forgetting can hide a race, and never invents one.
struct ShadowWord {
    Touch write;
    /// The latest, and one by another thread: a writer is at most one of the two.
    std::array<Touch, 2> reads;
    u8 initialised = 0;
    /// The value was written again, so a reader may owe it to a write of its own.
    bool confirmed = false;
};

/// Shadow words for the global memory that a launch has touched lately.
class GlobalShadow {
public:
    ShadowWord& at(const std::byte* place) {
        const auto word = reinterpret_cast<std::uintptr_t>(place) / 4;
        if (latest_ == nullptr || word / page_words != latest_number_) {
            if (pages_.size() == most_pages) {
                clear();
                has_forgotten_ = true;
            }
            latest_number_ = word / page_words;
            latest_ = &pages_[latest_number_];
        }
        return (*latest_)[word % page_words];
    }

    void clear() {
        pages_.clear();
        latest_ = nullptr;
    }

    bool has_forgotten() const { return has_forgotten_; }

private:
    static constexpr std::size_t page_words = 64;
    static constexpr std::size_t most_pages = 1 << 15;  // about 100 MiB
    using Page = std::array<ShadowWord, page_words>;

    std::unordered_map<std::uintptr_t, Page> pages_;
    Page* latest_ = nullptr;
    std::uintptr_t latest_number_ = 0;
    bool has_forgotten_ = false;
};

}  // namespace flagsweep::emulator

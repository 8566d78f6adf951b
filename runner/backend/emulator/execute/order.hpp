#pragma once

#include <bit>

#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

/// Spreads every bit of the input over the whole output.
inline u64 scramble(u64 x) {
    constexpr u64 golden_ratio = 0x9e3779b97f4a7c15;
    x = (x + golden_ratio) * golden_ratio;
    x = (x ^ x >> 32) * golden_ratio;
    return x ^ x >> 29;
}

/// A source of shuffled orders. Seeds 2k and 2k + 1 give opposite ones, so two consecutive runs put every
/// pair of blocks, and of warps, both ways round.
class Order {
public:
    explicit Order(u64 seed) : key_(scramble(seed / 2)), reversed_(seed % 2 != 0) {}

    /// An unrelated order for each `part`.
    Order within(u64 part) const {
        Order order = *this;
        order.key_ = scramble(key_ + part);
        return order;
    }

    /// Which of `count` things comes at `position`. Needs no table, since a grid may be huge.
    u64 at(u64 position, u64 count) const {
        const auto bits = static_cast<unsigned>(std::bit_width(count - 1));
        if (bits == 0) return 0;
        const u64 mask = ~u64{0} >> (64 - bits);
        u64 x = reversed_ ? count - 1 - position : position;
        // Each step permutes the numbers of `bits` bits; repeating it leads back below `count`.
        do {
            for (const int turn : {0, 21, 42}) {
                const u64 key = std::rotr(key_, turn);
                x = (x * (key >> 7 | 1U) + key) & mask;
                x ^= x >> (bits + 1) / 2;
            }
        } while (x >= count);
        return x;
    }

private:
    u64 key_;
    bool reversed_;
};

}  // namespace flagsweep::emulator

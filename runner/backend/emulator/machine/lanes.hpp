#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

#include "backend/emulator/machine/context.hpp"

/// Compiles a function twice, and lets the loader choose the AVX2 and FMA one where it can run.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define FLAGSWEEP_LANE_LOOP __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define FLAGSWEEP_LANE_LOOP __attribute__((flatten))
#endif

namespace flagsweep::emulator {

inline unsigned first_lane(Mask lanes) { return std::countr_zero(lanes); }
inline bool has_lane(Mask lanes, unsigned lane) { return (lanes >> lane & 1U) != 0; }

/// Of at most 8 bytes.
inline u64 bits_at(const std::byte* place, std::size_t size) {
    u64 bits = 0;
    std::memcpy(&bits, place, size);
    return bits;
}

/// For `for (unsigned lane : LanesIn(mask))`.
class LanesIn {
public:
    explicit LanesIn(Mask lanes) : rest_(lanes) {}

    LanesIn begin() const { return *this; }
    static LanesIn end() { return LanesIn(0); }
    unsigned operator*() const { return first_lane(rest_); }
    void operator++() { rest_ &= rest_ - 1; }
    bool operator==(const LanesIn&) const = default;

private:
    Mask rest_;
};

/// The word that holds a T in a register.
template <typename T>
using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// A table, because loads vectorise where shifts by the lane's number may not.
template <typename W>
inline constexpr Lanes<W> lane_bit = [] {
    Lanes<W> bits{};
    for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = W{1} << lane;
    return bits;
}();

/// All ones if the lane is in the mask, and otherwise zero.
template <typename W>
W lane_select(Mask lanes, unsigned lane) {
    return (W{lanes} & lane_bit<W>[lane]) != 0 ? ~W{0} : W{0};
}

template <typename T>
T from_word(Word<T> word) {
    if constexpr (std::is_floating_point_v<T>)
        return std::bit_cast<T>(word);
    else
        return static_cast<T>(word);
}

/// Short signed integers are sign-extended.
template <typename T>
Word<T> to_word(T value) {
    if constexpr (std::is_floating_point_v<T>)
        return std::bit_cast<Word<T>>(value);
    else
        return static_cast<Word<T>>(value);  // NOLINT(bugprone-signed-char-misuse)
}

using Piece = u32 __attribute__((vector_size(32), aligned(4), may_alias));

template <typename W>
void commit(const Context& context, Slot slot, const W* values, Mask lanes) {
    W* target = context.at<W>(slot);
    if (lanes == all_lanes) {
        // In pieces, because one large copy would use narrower moves than the lane loops do.

#pragma GCC unroll 8
        for (std::size_t piece = 0; piece < sizeof(Lanes<W>) / sizeof(Piece); ++piece)
            reinterpret_cast<Piece*>(target)[piece] = reinterpret_cast<const Piece*>(values)[piece];
        return;
    }
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const W chosen = lane_select<W>(lanes, lane);
        target[lane] = (values[lane] & chosen) | (target[lane] & ~chosen);
    }
}

template <typename W>
void commit(const Context& context, Slot slot, const Lanes<W>& values, Mask lanes) {
    commit(context, slot, values.data(), lanes);
}

template <typename W>
void commit_to_all(const Context& context, Slot slot, W value, Mask lanes) {
    W* target = context.at<W>(slot);
    if (lanes != all_lanes) {
        Lanes<W> values;
        values.fill(value);
        return commit(context, slot, values, lanes);
    }
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < warp_size; ++lane) target[lane] = value;
}

inline void commit_predicate(const Context& context, Slot slot, Mask value, Mask lanes) {
    Mask& target = *context.at<Mask>(slot);
    target = (value & lanes) | (target & ~lanes);
}

/// For code that is not worth a version for each width.
inline u64 read_lane(const Context& context, Slot slot, unsigned lane) {
    if (slot.width == Width::predicate) return *context.at<Mask>(slot) >> lane & 1U;
    return slot.width == Width::wide ? context.at<u64>(slot)[lane] : context.at<u32>(slot)[lane];
}

inline void write_lane(const Context& context, Slot slot, unsigned lane, u64 value) {
    if (slot.width == Width::predicate)
        commit_predicate(context, slot, value != 0 ? all_lanes : 0, Mask{1} << lane);
    else if (slot.width == Width::wide)
        context.at<u64>(slot)[lane] = value;
    else
        context.at<u32>(slot)[lane] = static_cast<u32>(value);
}

}  // namespace flagsweep::emulator

#pragma once

#include <functional>

#include "backend/emulator/machine/operation.hpp"

/// Operations that several families build their instructions from.
namespace flagsweep::emulator {

template <typename To, typename From>
To cast(From value) {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
}

template <typename T>
T wrapping_add(T a, T b) {
    return a + b;
}

template <typename T>
T bit_xor(T a, T b) {
    return a ^ b;
}

template <typename T>
inline constexpr u32 bit_count = 8 * sizeof(T);

/// Shifts by the width or more lose every bit.
template <typename T>
T shift_left(T a, u32 by) {
    return (a << (T{by} % bit_count<T>)) & (by < bit_count<T> ? ~T{0} : T{0});
}

template <typename T>
T choose(T if_true, T if_false, bool condition) {
    const T chosen = condition ? ~T{0} : T{0};
    return (if_true & chosen) | (if_false & ~chosen);
}

inline u32 pack_halves(u32 low, u32 high) { return (low & 0xffffU) | high << 16; }
inline u32 high_half(u32 pair) { return pair >> 16; }

template <typename Logic>
void run_predicate_logic(Context& context, const Op& op, Mask lanes) {
    const Mask value = Logic()(*context.at<Mask>(op.sources[0]), *context.at<Mask>(op.sources[1]));
    commit_predicate(context, op.results[0], value, lanes);
}

template <typename Logic>
inline constexpr Operation predicate_logic{
    run_predicate_logic<Logic>, ptx::Type::pred, {ptx::Type::pred, ptx::Type::pred}, 2};

inline constexpr Operation predicate_and = predicate_logic<std::bit_and<Mask>>;
inline constexpr Operation predicate_or = predicate_logic<std::bit_or<Mask>>;
inline constexpr Operation predicate_xor = predicate_logic<std::bit_xor<Mask>>;

const Operation& copy_of(Width width);

}  // namespace flagsweep::emulator

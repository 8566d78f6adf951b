#include <algorithm>

#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace bitwise {

constexpr u32 not_found = 0xffffffff;

template <typename T>
T both(T a, T b) {
    return a & b;
}
template <typename T>
T either(T a, T b) {
    return a | b;
}
template <typename T>
T invert(T a) {
    return ~a;
}
template <typename T>
T is_zero(T a) {
    return a == 0 ? 1 : 0;
}
template <typename T>
u32 count_ones(T a) {
    return std::popcount(a);
}
template <typename T>
u32 count_leading_zeros(T a) {
    return std::countl_zero(a);
}
bool invert_predicate(bool a) { return !a; }

template <typename T>
T low_ones(u32 count) {
    return count >= bit_count<T> ? ~T{0} : (T{1} << count) - 1;
}

template <typename T>
T shift_right(T a, u32 by) {
    const auto shifted = static_cast<T>(a >> Word<T>{std::min(by, bit_count<T> - 1)});
    return std::is_signed_v<T> || by < bit_count<T> ? shifted : T{0};
}

template <bool left, bool clamps>
u32 funnel_shift(u32 low, u32 high, u32 by) {
    const u64 joined = u64{high} << 32 | low;
    const u64 amount = clamps ? std::min(by, 32U) : by % 32;
    return static_cast<u32>(left ? joined << amount >> 32 : joined >> amount);
}

u32 look_up_logic(u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row)
        if ((table >> row & 1U) != 0)
            result |= ((row & 4U) != 0 ? a : ~a) & ((row & 2U) != 0 ? b : ~b) & ((row & 1U) != 0 ? c : ~c);
    return result;
}

template <typename T>
T reverse(T a) {
    T result = 0;
    for (u32 bit = 0; bit < bit_count<T>; ++bit, a >>= 1) result = result << 1 | (a & 1U);
    return result;
}

/// The highest bit that differs from the sign.
template <typename T>
u32 find_highest(T a, bool as_shift) {
    const Word<T> bits =
        std::is_signed_v<T> && to_word(a) >> (bit_count<T> - 1) != 0 ? ~to_word(a) : to_word(a);
    if (bits == 0) return not_found;
    const u32 zeros = std::countl_zero(bits);
    return as_shift ? zeros : bit_count<T> - 1 - zeros;
}

void decode_find_highest(Emitter& out, const Operation& operation) {
    out.assign(out.apply(
        operation, {out.source(1, out.type()), out.constant(out.has("shiftamt") ? 1 : 0, Width::predicate)}));
}

u32 find_nth_set(u32 mask, u32 base, s32 offset) {
    if (offset == 0) return base < 32 && has_lane(mask, base) ? base : not_found;
    const s32 step = offset > 0 ? 1 : -1;
    for (u32 position = base; position < 32; position += step) {
        if (has_lane(mask, position)) offset -= step;
        if (offset == 0) return position;
    }
    return not_found;
}

template <typename T>
Word<T> extract_field(T a, u8 position, u8 length) {
    if (length == 0) return 0;
    const Word<T> kept = low_ones<Word<T>>(length);
    const Word<T> field = to_word(shift_right(a, position)) & kept;
    const bool negative =
        std::is_signed_v<T> && (field >> (std::min<u32>(length, bit_count<T>) - 1) & 1U) != 0;
    return negative ? field | ~kept : field;
}

template <typename T>
T insert_field(T field, T into, u8 position, u8 length) {
    const T replaced = shift_left(low_ones<T>(length), position);
    return (into & ~replaced) | (shift_left(field, position) & replaced);
}

template <typename T, bool clamps>
u32 extend_low_bits(T a, u32 count) {
    return extract_field(a, 0, static_cast<u8>(clamps ? std::min(count, 32U) : count % 32));
}

template <bool clamps>
u32 make_mask(u32 position, u32 length) {
    return shift_left(low_ones<u32>(clamps ? length : length % 32), clamps ? position : position % 32);
}

/// Each nibble of the selector picks one of the eight bytes; its top bit asks for that byte's sign.
u32 permute(u32 a, u32 b, u32 selector) {
    const u64 bytes = u64{b} << 32 | a;
    u32 result = 0;
    for (u32 index = 0; index < 4; ++index, selector >>= 4) {
        u32 byte = bytes >> 8 * (selector & 7U) & 0xffU;
        if ((selector & 8U) != 0) byte = byte >= 0x80 ? 0xff : 0;
        result |= byte << 8 * index;
    }
    return result;
}

/// `selectors` holds the mode's four plain selectors, of which `choice` picks one.
template <u64 selectors>
u32 permute_in_mode(u32 a, u32 b, u32 choice) {
    return permute(a, b, static_cast<u32>(selectors >> 16 * (choice & 3U)));
}

constexpr Row rows[] = {
    {"and pred", predicate_and},
    {"and b16|b32", simd<both<u32>>},
    {"and b64", simd<both<u64>>},
    {"or pred", predicate_or},
    {"or b16|b32", simd<either<u32>>},
    {"or b64", simd<either<u64>>},
    {"xor pred", predicate_xor},
    {"xor b16|b32", simd<bit_xor<u32>>},
    {"xor b64", simd<bit_xor<u64>>},
    {"not pred", simd<invert_predicate>},
    {"not b16|b32", simd<invert<u32>>},
    {"not b64", simd<invert<u64>>},
    {"cnot b16", scalar<is_zero<u16>>},
    {"cnot b32", scalar<is_zero<u32>>},
    {"cnot b64", scalar<is_zero<u64>>},
    {"lop3 b32", scalar<look_up_logic>},

    {"shl b16|b32", simd<shift_left<u32>>},
    {"shl b64", simd<shift_left<u64>>},
    {"shr b16|u16", scalar<shift_right<u16>>},
    {"shr s16", scalar<shift_right<s16>>},
    {"shr b32|u32", simd<shift_right<u32>>},
    {"shr s32", simd<shift_right<s32>>},
    {"shr b64|u64", simd<shift_right<u64>>},
    {"shr s64", scalar<shift_right<s64>>},
    {"shf l wrap b32", simd<funnel_shift<true, false>>},
    {"shf l clamp b32", scalar<funnel_shift<true, true>>},
    {"shf r wrap b32", simd<funnel_shift<false, false>>},
    {"shf r clamp b32", scalar<funnel_shift<false, true>>},

    {"popc b32", scalar<count_ones<u32>>},
    {"popc b64", scalar<count_ones<u64>>},
    {"clz b32", scalar<count_leading_zeros<u32>>},
    {"clz b64", scalar<count_leading_zeros<u64>>},
    {"brev b32", scalar<reverse<u32>>},
    {"brev b64", scalar<reverse<u64>>},
    {"bfind shiftamt? u32", scalar<find_highest<u32>>, decode_find_highest},
    {"bfind shiftamt? s32", scalar<find_highest<s32>>, decode_find_highest},
    {"bfind shiftamt? u64", scalar<find_highest<u64>>, decode_find_highest},
    {"bfind shiftamt? s64", scalar<find_highest<s64>>, decode_find_highest},
    {"fns b32", scalar<find_nth_set>},

    {"bfe u32", scalar<extract_field<u32>>},
    {"bfe s32", scalar<extract_field<s32>>},
    {"bfe u64", scalar<extract_field<u64>>},
    {"bfe s64", scalar<extract_field<s64>>},
    {"bfi b32", scalar<insert_field<u32>>},
    {"bfi b64", scalar<insert_field<u64>>},
    {"szext wrap u32", scalar<extend_low_bits<u32, false>>},
    {"szext wrap s32", scalar<extend_low_bits<s32, false>>},
    {"szext clamp u32", scalar<extend_low_bits<u32, true>>},
    {"szext clamp s32", scalar<extend_low_bits<s32, true>>},
    {"bmsk wrap b32", scalar<make_mask<false>>},
    {"bmsk clamp b32", scalar<make_mask<true>>},

    {"prmt b32", scalar<permute>},
    {"prmt b32 f4e", scalar<permute_in_mode<0x6543'5432'4321'3210>>},
    {"prmt b32 b4e", scalar<permute_in_mode<0x0123'7012'6701'5670>>},
    {"prmt b32 rc8", scalar<permute_in_mode<0x3333'2222'1111'0000>>},
    {"prmt b32 ecl", scalar<permute_in_mode<0x3333'3222'3211'3210>>},
    {"prmt b32 ecr", scalar<permute_in_mode<0x3210'2210'1110'0000>>},
    {"prmt b32 rc16", scalar<permute_in_mode<0x3232'1010'3232'1010>>},
};

}  // namespace bitwise
}  // namespace

std::span<const Row> bit_rows() { return bitwise::rows; }

}  // namespace flagsweep::emulator

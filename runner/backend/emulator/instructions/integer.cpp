#include <algorithm>
#include <limits>

#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace integer {

/// Holds any product of two Ts.
template <typename T>
using Product =
    std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
                       std::conditional_t<std::is_signed_v<T>, s64, u64>>;

s32 saturate(s64 value) {
    return static_cast<s32>(
        std::clamp<s64>(value, std::numeric_limits<s32>::min(), std::numeric_limits<s32>::max()));
}

template <typename T>
T subtract(T a, T b) {
    return a - b;
}
template <typename T>
T negate(T a) {
    return 0 - a;
}
template <typename T>
T multiply_low(T a, T b) {
    return a * b;
}
template <typename T>
T multiply_high(T a, T b) {
    return static_cast<T>(Product<T>{a} * b >> 8 * sizeof(T));
}
template <typename Wide, typename T>
Wide multiply_wide(T a, T b) {
    return Wide{a} * Wide{b};
}
template <typename T>
T multiply_add_low(T a, T b, T c) {
    return a * b + c;
}
template <typename T>
T minimum(T a, T b) {
    return a < b ? a : b;
}
template <typename T>
T maximum(T a, T b) {
    return a < b ? b : a;
}
s32 add_saturating(s32 a, s32 b) { return saturate(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return saturate(s64{a} - b); }

template <typename T>
Word<T> absolute(T a) {
    return a < 0 ? 0 - to_word(a) : to_word(a);
}

template <typename T>
Word<T> add_absolute_difference(T a, T b, Word<T> c) {
    return c + to_word(maximum(a, b)) - to_word(minimum(a, b));
}

template <typename T, int shift>
u32 multiply_24(T a, T b) {
    const auto low_24 = [](T value) { return Product<T>{static_cast<T>(to_word(value) << 8) >> 8}; };
    return static_cast<u32>(low_24(a) * low_24(b) >> shift);
}

/// PTX leaves division by zero to the machine, which gives all ones.
template <typename T>
T divide(T a, T b) {
    if (b == 0) return static_cast<T>(-1);
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - to_word(a));
    return static_cast<T>(a / b);
}

template <typename T>
T remainder(T a, T b) {
    if (b == 0) return static_cast<T>(-1);
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return 0;
    return static_cast<T>(a % b);
}

template <typename T, T (*function)(T, T)>
u32 in_pairs(u32 a, u32 b) {
    return pack_halves(to_word(function(from_word<T>(a), from_word<T>(b))),
                       to_word(function(from_word<T>(a >> 16), from_word<T>(b >> 16))));
}

u16 add_16(u16 a, u16 b) { return static_cast<u16>(a + b); }

/// The sum of c and the products of a's elements with b's bytes from `first_byte` on.
u32 dot_product(u32 a, u32 b, u32 c, u32 first_byte, u32 form) {
    const auto element = [](u32 word, u32 index, u32 bits, bool is_signed) {
        const u32 top = word << (32 - bits * (index + 1));
        return is_signed ? static_cast<u32>(static_cast<s32>(top) >> (32 - bits)) : top >> (32 - bits);
    };
    const u32 count = form >> 2;
    for (u32 index = 0; index < count; ++index)
        c += element(a, index, 32 / count, (form & 1U) != 0) *
             element(b, first_byte + index, 8, (form & 2U) != 0);
    return c;
}

void decode_dot_product(Emitter& out, const Operation& operation) {
    const u32 count = out.instruction().opcode == "dp4a" ? 4 : 2;
    Slots sources = out.sources(operation);
    sources.push_back(out.constant(out.has("hi") ? 2 : 0));
    sources.push_back(out.constant(count << 2 | (out.result_type() == Type::s32 ? 1U : 0U) |
                                   (out.type() == Type::s32 ? 2U : 0U)));
    out.assign(out.apply(operation, sources));
}

/// `.relu` is a further maximum with zero.
void decode_with_relu(Emitter& out, const Operation& operation) {
    const Operation& larger = out.has("s32") ? simd<maximum<s32>> : scalar<in_pairs<s16, maximum<s16>>>;
    out.assign(out.apply(larger, {out.apply(operation, out.sources(operation)), out.constant(0)}));
}

Slot product_of(Emitter& out, const Operation& multiply) {
    return out.apply(multiply, {out.source(1, multiply.sources[0]), out.source(2, multiply.sources[1])});
}

void decode_multiply_add(Emitter& out, const Operation& multiply) {
    const Slot product = product_of(out, multiply);
    const Operation& add = out.has("sat")                 ? scalar<add_saturating>
                           : product.width == Width::wide ? simd<wrapping_add<u64>>
                                                          : simd<wrapping_add<u32>>;
    out.assign(out.apply(add, {product, out.source(3, multiply.result)}));
}

template <auto scale, typename Index, typename Factor>
u64 add_scaled(Index index, Factor factor, u64 base) {
    return base + static_cast<u64>(scale(index, factor));
}

/// Most addresses are a base plus a scaled index, for which one op is quicker than two.
void decode_wide_sum(Emitter& out, const Operation& add) {
    static constexpr std::pair<Operation, Operation> joined[] = {
        {simd<multiply_wide<s64, s32>>, simd<add_scaled<multiply_wide<s64, s32>, s32, s32>>},
        {simd<multiply_wide<u64, u32>>, simd<add_scaled<multiply_wide<u64, u32>, u32, u32>>},
        {simd<shift_left<u64>>, simd<add_scaled<shift_left<u64>, u64, u32>>}};
    const Slots terms = out.sources(add);
    for (const auto& [scale, sum] : joined) {
        auto sources = out.take_back(scale, 2);
        if (!sources) continue;
        sources->push_back(terms[0]);
        return out.assign(out.apply(sum, *sources));
    }
    out.assign(out.apply(add, terms));
}

template <typename T>
T add_with_carry(T a, T b, bool carry) {
    return a + b + (carry ? 1 : 0);
}
template <typename T>
bool carries(T a, T b, bool carry) {
    return a + b < a || (carry && a + b == ~T{0});
}
template <typename T>
T complement(T a) {
    return ~a;
}

/// The flag is the adder's carry, as in the machine: a - b is a + ~b + 1, and a borrow is no carry.
template <typename T>
void decode_carrying(Emitter& out, const Operation& multiply) {
    const std::string& opcode = out.instruction().opcode;
    const bool subtracts = opcode.starts_with("sub");
    const bool multiplies = multiply.run != nullptr;
    const Slot a = multiplies ? product_of(out, multiply) : out.source(1, out.type());
    Slot b = out.source(multiplies ? 3 : 2, out.type());
    if (subtracts) b = out.apply(simd<complement<T>>, {b});
    const Slot flag = out.carry_flag();
    const Slot carry = opcode.ends_with('c') ? flag : out.constant(subtracts ? 1 : 0, Width::predicate);
    const Slot sum = out.apply(simd<add_with_carry<T>>, {a, b, carry});
    if (out.has("cc")) out.move(flag, out.apply(simd<carries<T>>, {a, b, carry}));
    out.assign(sum);
}

// Where the low bits of a result depend only on the low bits of the sources, 16 bits share the 32-bit row.
constexpr Row rows[] = {
    {"add u16|s16|u32|s32", simd<wrapping_add<u32>>},
    {"add u64|s64", simd<wrapping_add<u64>>, decode_wide_sum},
    {"add sat s32", scalar<add_saturating>},
    {"add u16x2|s16x2", scalar<in_pairs<u16, add_16>>},
    {"sub u16|s16|u32|s32", simd<subtract<u32>>},
    {"sub u64|s64", simd<subtract<u64>>},
    {"sub sat s32", scalar<subtract_saturating>},
    {"neg s16|s32", simd<negate<u32>>},
    {"neg s64", simd<negate<u64>>},
    {"abs s16", scalar<absolute<s16>>},
    {"abs s32", simd<absolute<s32>>},
    {"abs s64", scalar<absolute<s64>>},

    {"mul lo u16|s16|u32|s32", simd<multiply_low<u32>>},
    {"mul lo u64|s64", simd<multiply_low<u64>>},
    {"mul hi u16", scalar<multiply_high<u16>>},
    {"mul hi s16", scalar<multiply_high<s16>>},
    {"mul hi u32", simd<multiply_high<u32>>},
    {"mul hi s32", simd<multiply_high<s32>>},
    {"mul hi u64", scalar<multiply_high<u64>>},
    {"mul hi s64", scalar<multiply_high<s64>>},
    {"mul wide u16", scalar<multiply_wide<u32, u16>>},
    {"mul wide s16", scalar<multiply_wide<s32, s16>>},
    {"mul wide u32", simd<multiply_wide<u64, u32>>},
    {"mul wide s32", simd<multiply_wide<s64, s32>>},
    {"mul24 lo u32", scalar<multiply_24<u32, 0>>},
    {"mul24 lo s32", scalar<multiply_24<s32, 0>>},
    {"mul24 hi u32", scalar<multiply_24<u32, 16>>},
    {"mul24 hi s32", scalar<multiply_24<s32, 16>>},

    {"mad lo u16|s16|u32|s32", simd<multiply_add_low<u32>>},
    {"mad lo u64|s64", simd<multiply_low<u64>>, decode_multiply_add},
    {"mad hi u16", scalar<multiply_high<u16>>, decode_multiply_add},
    {"mad hi s16", scalar<multiply_high<s16>>, decode_multiply_add},
    {"mad hi u32", simd<multiply_high<u32>>, decode_multiply_add},
    {"mad hi sat? s32", simd<multiply_high<s32>>, decode_multiply_add},
    {"mad hi u64", scalar<multiply_high<u64>>, decode_multiply_add},
    {"mad hi s64", scalar<multiply_high<s64>>, decode_multiply_add},
    {"mad wide u16", scalar<multiply_wide<u32, u16>>, decode_multiply_add},
    {"mad wide s16", scalar<multiply_wide<s32, s16>>, decode_multiply_add},
    {"mad wide u32", simd<multiply_wide<u64, u32>>, decode_multiply_add},
    {"mad wide s32", simd<multiply_wide<s64, s32>>, decode_multiply_add},
    {"mad24 lo u32", scalar<multiply_24<u32, 0>>, decode_multiply_add},
    {"mad24 lo s32", scalar<multiply_24<s32, 0>>, decode_multiply_add},
    {"mad24 hi u32", scalar<multiply_24<u32, 16>>, decode_multiply_add},
    {"mad24 hi sat? s32", scalar<multiply_24<s32, 16>>, decode_multiply_add},

    {"add|addc|sub|subc cc? u32|s32", {}, decode_carrying<u32>},
    {"add|addc|sub|subc cc? u64|s64", {}, decode_carrying<u64>},
    {"mad|madc lo cc? u32|s32", simd<multiply_low<u32>>, decode_carrying<u32>},
    {"mad|madc lo cc? u64|s64", simd<multiply_low<u64>>, decode_carrying<u64>},
    {"mad|madc hi cc? u32", simd<multiply_high<u32>>, decode_carrying<u32>},
    {"mad|madc hi cc? s32", simd<multiply_high<s32>>, decode_carrying<u32>},
    {"mad|madc hi cc? u64", scalar<multiply_high<u64>>, decode_carrying<u64>},
    {"mad|madc hi cc? s64", scalar<multiply_high<s64>>, decode_carrying<u64>},

    {"div u16", scalar<divide<u16>>},
    {"div s16", scalar<divide<s16>>},
    {"div u32", scalar<divide<u32>>},
    {"div s32", scalar<divide<s32>>},
    {"div u64", scalar<divide<u64>>},
    {"div s64", scalar<divide<s64>>},
    {"rem u16", scalar<remainder<u16>>},
    {"rem s16", scalar<remainder<s16>>},
    {"rem u32", scalar<remainder<u32>>},
    {"rem s32", scalar<remainder<s32>>},
    {"rem u64", scalar<remainder<u64>>},
    {"rem s64", scalar<remainder<s64>>},

    {"min u16", scalar<minimum<u16>>},
    {"min s16", scalar<minimum<s16>>},
    {"min u32", simd<minimum<u32>>},
    {"min s32", simd<minimum<s32>>},
    {"min u64", scalar<minimum<u64>>},
    {"min s64", scalar<minimum<s64>>},
    {"min u16x2", scalar<in_pairs<u16, minimum<u16>>>},
    {"min s16x2", scalar<in_pairs<s16, minimum<s16>>>},
    {"min relu s32", simd<minimum<s32>>, decode_with_relu},
    {"min relu s16x2", scalar<in_pairs<s16, minimum<s16>>>, decode_with_relu},
    {"max u16", scalar<maximum<u16>>},
    {"max s16", scalar<maximum<s16>>},
    {"max u32", simd<maximum<u32>>},
    {"max s32", simd<maximum<s32>>},
    {"max u64", scalar<maximum<u64>>},
    {"max s64", scalar<maximum<s64>>},
    {"max u16x2", scalar<in_pairs<u16, maximum<u16>>>},
    {"max s16x2", scalar<in_pairs<s16, maximum<s16>>>},
    {"max relu s32", simd<maximum<s32>>, decode_with_relu},
    {"max relu s16x2", scalar<in_pairs<s16, maximum<s16>>>, decode_with_relu},

    {"sad u16", scalar<add_absolute_difference<u16>>},
    {"sad s16", scalar<add_absolute_difference<s16>>},
    {"sad u32", scalar<add_absolute_difference<u32>>},
    {"sad s32", scalar<add_absolute_difference<s32>>},
    {"sad u64", scalar<add_absolute_difference<u64>>},
    {"sad s64", scalar<add_absolute_difference<s64>>},
    {"dp4a u32|s32 u32|s32", scalar<dot_product>, decode_dot_product},
    {"dp2a lo|hi u32|s32 u32|s32", scalar<dot_product>, decode_dot_product},
};

}  // namespace integer
}  // namespace

std::span<const Row> integer_rows() { return integer::rows; }

}  // namespace flagsweep::emulator

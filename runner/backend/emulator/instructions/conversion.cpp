#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/small_float.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace conversion {

/// Fills the bits of a narrow slot above the type's own.
Slot extend(Emitter& out, Slot value, Type type) {
    switch (type) {
        case Type::u8: return out.apply(simd<cast<u32, u8>>, {value});
        case Type::s8: return out.apply(simd<cast<s32, s8>>, {value});
        case Type::u16: return out.apply(simd<cast<u32, u16>>, {value});
        case Type::s16: return out.apply(simd<cast<s32, s16>>, {value});
        default: return value;
    }
}

Slot integer_source(Emitter& out) { return extend(out, out.source(1, out.type()), out.type()); }

u64 highest_of(Type type) {
    return ~u64{0} >> (64 - 8 * ptx::size_of(type) + (ptx::is_signed(type) ? 1 : 0));
}
u64 lowest_of(Type type) { return ptx::is_signed(type) ? ~highest_of(type) : 0; }

u64 clamp_integer(u64 value, bool is_signed, s64 lowest, u64 highest) {
    if (is_signed && static_cast<s64>(value) < 0) return std::max(static_cast<s64>(value), lowest);
    return std::min(value, highest);
}

Slot clamp_to(Emitter& out, Slot value, bool is_signed, Type type) {
    return out.apply(
        scalar<clamp_integer>,
        {out.resize(value, Width::wide, is_signed), out.constant(is_signed ? 1 : 0, Width::predicate),
         out.constant(lowest_of(type), Width::wide), out.constant(highest_of(type), Width::wide)});
}

void decode_integer_from_integer(Emitter& out, const Operation& /*unused*/) {
    const Type to = out.result_type();
    const bool from_signed = ptx::is_signed(out.type());
    Slot value = integer_source(out);
    if (out.has("sat")) value = clamp_to(out, value, from_signed, to);
    out.assign(extend(out, out.resize(value, width_of(to), from_signed), to), ptx::is_signed(to));
}

void decode_saturating_pack(Emitter& out, const Operation& pack) {
    const auto piece = [&](std::size_t index) {
        return out.resize(clamp_to(out, out.source(index, Type::s32), true, out.result_type()),
                          Width::narrow);
    };
    Slots sources{piece(2), piece(1)};
    if (pack.arity == 3) sources.push_back(out.source(3, Type::b32));
    out.assign(out.apply(pack, sources));
}

u32 pack_bytes(u8 low, u8 high, u32 above) { return above << 16 | u32{high} << 8 | low; }

double widen_float(float x) { return x; }
float narrow_double(double x) { return static_cast<float>(x); }

float narrow_double_ftz(double x) {
    const auto result = static_cast<float>(x);
    return std::isnan(x) ? result : flush_result(result, static_cast<float>(2 * x));
}

float keep_float(float x) { return settle_nan(x); }
u32 shift_brain_float(u32 bits) { return bits << 16; }

// Conversions between f64 and the small floats keep a NaN's sign and the top of its payload.
double widen_half_to_double(u32 bits) {
    const u64 nan = u64{bits & Half::sign} << 48 | u64{0xfff} << 51 | u64{bits & 0x3ff} << 42;
    return Half::is_nan(bits) ? std::bit_cast<double>(nan) : Half::widen(bits);
}

template <typename Format>
u32 narrow_from_double(double x) {
    constexpr int fraction_bits = std::countr_zero(Format::smallest_normal);
    const auto nan = static_cast<u32>(to_word(quieted(x)) >> (52 - fraction_bits)) & Format::nan;
    return std::isnan(x) ? nan | (std::signbit(x) ? Format::sign : 0) : Format::narrow(x);
}

template <typename T>
T round_nearest(T x) {
    return settle_nan(std::nearbyint(x), x);
}
template <typename T>
T round_inward(T x) {
    return settle_nan(std::trunc(x), x);
}
template <typename T>
T round_down(T x) {
    return settle_nan(std::floor(x), x);
}
template <typename T>
T round_up(T x) {
    return settle_nan(std::ceil(x), x);
}

template <typename T>
Slot round_to_integral(Emitter& out, Slot value) {
    if (out.has("rni")) return out.apply(simd<round_nearest<T>>, {value});
    if (out.has("rzi")) return out.apply(simd<round_inward<T>>, {value});
    if (out.has("rmi")) return out.apply(simd<round_down<T>>, {value});
    return out.has("rpi") ? out.apply(simd<round_up<T>>, {value}) : value;
}

/// As f32 or f64, flushed and rounded to an integer if the instruction says so.
Slot float_source(Emitter& out, std::size_t index = 1) {
    const Type type = out.type();
    Slot value = out.source(index, type);
    if (type == Type::f64) return round_to_integral<double>(out, value);
    if (type == Type::f16) value = out.apply(simd<Half::widen>, {value});
    if (type == Type::bf16) value = out.apply(simd<shift_brain_float>, {value});
    if (out.has("ftz")) value = out.apply(simd<flush_subnormal>, {value});
    return round_to_integral<float>(out, value);
}

Slot as_double(Emitter& out, Slot value) {
    return value.width == Width::wide ? value : out.apply(simd<widen_float>, {value});
}

/// Out of range saturates. NaN gives zero, or only the top bit where either type has 64 bits.
template <typename To, typename From>
To to_integer(From x) {
    using Limits = std::numeric_limits<To>;
    constexpr auto too_high = static_cast<From>(power_of_two(Limits::digits));
    constexpr auto top_bit = static_cast<To>(u64{1} << (8 * sizeof(To) - 1));
    const bool fits = x > static_cast<From>(Limits::min()) && x < too_high;
    const auto inside = static_cast<To>(fits ? x : From{0});
    const To outside = std::isnan(x) ? (sizeof(To) == 8 || sizeof(From) == 8 ? top_bit : To{0})
                                     : (x > 0 ? Limits::max() : Limits::min());
    return fits ? inside : outside;
}

void decode_integer_from_float(Emitter& out, const Operation& operation) {
    out.assign(out.apply(operation, {float_source(out)}), ptx::is_signed(out.result_type()));
}

template <typename Format>
Slot to_small(Emitter& out, Slot value) {
    Slot result = out.apply_rounded(
        out.has("satfinite") ? scalar<Format::narrow_finite> : simd<Format::narrow>, {as_double(out, value)});
    if (out.has("relu")) result = out.apply(scalar<Format::relu>, {result});
    return out.has("sat") ? out.apply(scalar<Format::saturate>, {result}) : result;
}

/// From an f32 or f64 slot to the instruction's result type.
Slot to_float(Emitter& out, Slot value) {
    const Type to = out.result_type();
    if (to == Type::f16 || to == Type::f16x2) return to_small<Half>(out, value);
    if (to == Type::bf16 || to == Type::bf16x2) return to_small<BrainFloat>(out, value);
    if (to == Type::f64) {
        if (out.type() == Type::f32 && out.has("ftz")) value = out.apply(simd<keep_float>, {value});
        value = as_double(out, value);
        return out.has("sat") ? out.apply(scalar<saturate_to_unit<double>>, {value}) : value;
    }
    if (value.width == Width::wide)
        value = out.apply_rounded(out.has("ftz") ? scalar<narrow_double_ftz> : simd<narrow_double>, {value});
    else if (out.type() == Type::f32 && out.has("ftz"))
        value = out.apply(simd<keep_float>, {value});
    return out.has("sat") ? out.apply(simd<saturate_to_unit<float>>, {value}) : value;
}

void decode_float_from_float(Emitter& out, const Operation& /*unused*/) {
    out.assign(to_float(out, float_source(out)));
}

void decode_directly(Emitter& out, const Operation& operation) {
    out.assign(out.apply_rounded(operation, {out.source(1, out.type())}));
}

void decode_float_from_integer(Emitter& out, const Operation& operation) {
    out.assign(to_float(out, out.apply_rounded(operation, {integer_source(out)})));
}

/// Exact enough to be rounded to a small float: low bits that f64 would lose leave a trace.
template <typename T>
double to_sticky_double(T value) {
    const bool is_large = std::fabs(static_cast<double>(value)) >= 0x1p53;
    return static_cast<double>(is_large && (value & 0xfff) != 0 ? (value & ~T{0xfff}) | 0x800 : value);
}

void decode_pair_from_floats(Emitter& out, const Operation& /*unused*/) {
    out.assign(out.apply(simd<pack_halves>,
                         {to_float(out, float_source(out, 2)), to_float(out, float_source(out, 1))}));
}

template <typename Format>
u32 to_byte_pair(float high, float low, bool relu) {
    const auto one = [&](float x) {
        return relu ? Format::relu(Format::narrow_finite(x)) : Format::narrow_finite(x);
    };
    return one(high) << 8 | one(low);
}

template <typename Format>
u32 halves_to_byte_pair(u32 pair, bool relu) {
    return to_byte_pair<Format>(Half::widen(pair >> 16), Half::widen(pair), relu);
}

template <typename Format>
u32 byte_pair_to_halves(u32 pair, bool relu) {
    const auto one = [&](u32 bits) { return Half::narrow(Format::widen(relu ? Format::relu(bits) : bits)); };
    return pack_halves(one(pair), one(pair >> 8));
}

void decode_with_relu(Emitter& out, const Operation& operation) {
    Slots sources = out.sources(operation);
    sources.push_back(out.constant(out.has("relu") ? 1 : 0, Width::predicate));
    out.assign(out.apply(operation, sources));
}

/// tf32 keeps its bits where f32 has them.
u32 to_tensor_float(float x, bool relu) {
    const u32 bits = TensorFloat::narrow(x);
    return (relu ? TensorFloat::relu(bits) : bits) << 13;
}

u32 to_tensor_float_ties_away(float x) { return (to_word(x) + (std::isfinite(x) ? 0x1000 : 0)) & 0xffffe000; }

/// The machine takes a NaN's last place off too.
u32 keep_tensor_float_finite(u32 bits) { return (bits & 0x7f800000) == 0x7f800000 ? bits - 0x2000 : bits; }

void decode_tensor_float(Emitter& out, const Operation& operation) {
    Slots sources{out.source(1, Type::f32)};
    if (!out.has("rna")) sources.push_back(out.constant(out.has("relu") ? 1 : 0, Width::predicate));
    const Slot rounded = out.apply_rounded(operation, sources);
    out.assign(out.has("satfinite") ? out.apply(simd<keep_tensor_float_finite>, {rounded}) : rounded);
}

#define INTEGER " u8|s8|u16|s16|u32|s32|u64|s64"
#define INTEGRAL " rni|rzi|rmi|rpi ftz? sat?"
#define ROUNDED PTX_ROUNDING " ftz? sat?"

constexpr Row rows[] = {
    {"cvt sat?" INTEGER INTEGER, {}, decode_integer_from_integer},
    {"cvt pack sat u16|s16 s32", simd<pack_halves>, decode_saturating_pack},
    {"cvt pack sat u8|s8 s32 b32", scalar<pack_bytes>, decode_saturating_pack},

    {"cvt" ROUNDED " f32 u8|s8|u16|s16|s32", simd<cast<float, s32>>, decode_float_from_integer},
    {"cvt" ROUNDED " f32 u32", simd<cast<float, u32>>, decode_float_from_integer},
    {"cvt" ROUNDED " f32 s64", scalar<cast<float, s64>>, decode_float_from_integer},
    {"cvt" ROUNDED " f32 u64", scalar<cast<float, u64>>, decode_float_from_integer},
    {"cvt" ROUNDED " f64|f16|bf16 u8|s8|u16|s16|s32", simd<cast<double, s32>>, decode_float_from_integer},
    {"cvt" ROUNDED " f64|f16|bf16 u32", scalar<cast<double, u32>>, decode_float_from_integer},
    {"cvt" ROUNDED " f64 s64", scalar<cast<double, s64>>, decode_float_from_integer},
    {"cvt" ROUNDED " f64 u64", scalar<cast<double, u64>>, decode_float_from_integer},
    {"cvt" ROUNDED " f16|bf16 s64", scalar<to_sticky_double<s64>>, decode_float_from_integer},
    {"cvt" ROUNDED " f16|bf16 u64", scalar<to_sticky_double<u64>>, decode_float_from_integer},

    {"cvt" INTEGRAL " u8 f32|f16|bf16", scalar<to_integer<u8, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s8 f32|f16|bf16", scalar<to_integer<s8, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u16 f32|f16|bf16", scalar<to_integer<u16, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s16 f32|f16|bf16", scalar<to_integer<s16, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u32 f32|f16|bf16", scalar<to_integer<u32, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s32 f32|f16|bf16", simd<to_integer<s32, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u64 f32|f16|bf16", scalar<to_integer<u64, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s64 f32|f16|bf16", scalar<to_integer<s64, float>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u8 f64", scalar<to_integer<u8, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s8 f64", scalar<to_integer<s8, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u16 f64", scalar<to_integer<u16, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s16 f64", scalar<to_integer<s16, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u32 f64", scalar<to_integer<u32, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s32 f64", scalar<to_integer<s32, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " u64 f64", scalar<to_integer<u64, double>>, decode_integer_from_float},
    {"cvt" INTEGRAL " s64 f64", scalar<to_integer<s64, double>>, decode_integer_from_float},

    {"cvt f64 f16", scalar<widen_half_to_double>, decode_directly},
    {"cvt" PTX_ROUNDING " f16 f64", scalar<narrow_from_double<Half>>, decode_directly},
    {"cvt" PTX_ROUNDING " bf16 f64", scalar<narrow_from_double<BrainFloat>>, decode_directly},
    {"cvt rn|rz|rm|rp|rni|rzi|rmi|rpi? ftz? sat? f16|bf16|f32|f64 f16|bf16|f32|f64",
     {},
     decode_float_from_float},
    {"cvt rn|rz relu? satfinite? f16|bf16 f32", {}, decode_float_from_float},
    {"cvt rn|rz relu? satfinite? f16x2|bf16x2 f32", {}, decode_pair_from_floats},
    {"cvt rn|rz relu? tf32 f32", scalar<to_tensor_float>, decode_tensor_float},
    {"cvt rna satfinite? tf32 f32", scalar<to_tensor_float_ties_away>, decode_tensor_float},

    {"cvt rn satfinite relu? e4m3x2 f32", scalar<to_byte_pair<E4M3>>, decode_with_relu},
    {"cvt rn satfinite relu? e5m2x2 f32", scalar<to_byte_pair<E5M2>>, decode_with_relu},
    {"cvt rn satfinite relu? e4m3x2 f16x2", scalar<halves_to_byte_pair<E4M3>>, decode_with_relu},
    {"cvt rn satfinite relu? e5m2x2 f16x2", scalar<halves_to_byte_pair<E5M2>>, decode_with_relu},
    {"cvt rn relu? f16x2 e4m3x2", scalar<byte_pair_to_halves<E4M3>>, decode_with_relu},
    {"cvt rn relu? f16x2 e5m2x2", scalar<byte_pair_to_halves<E5M2>>, decode_with_relu},
};

#undef INTEGER
#undef INTEGRAL
#undef ROUNDED

}  // namespace conversion
}  // namespace

std::span<const Row> conversion_rows() { return conversion::rows; }

}  // namespace flagsweep::emulator

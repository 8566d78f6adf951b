#include "backend/emulator/hopper/approximate.hpp"
#include "backend/emulator/hopper/interpolator.hpp"
#include "backend/emulator/instructions/float_rules.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace floating {

template <typename T>
T add(T a, T b) {
    return settle_nan(a + b, a, b);
}
template <typename T>
T subtract(T a, T b) {
    return settle_nan(a - b, a, b);
}
template <typename T>
T multiply(T a, T b) {
    return settle_nan(a * b, a, b);
}
template <typename T>
T multiply_add(T a, T b, T c) {
    return settle_nan(std::fma(a, b, c), a, c, b);
}
template <typename T>
T divide(T a, T b) {
    return settle_nan(a / b, b, a);
}
template <typename T>
T reciprocal(T a) {
    return settle_nan(1 / a, a);
}
template <typename T>
T square_root(T a) {
    return settle_nan(std::sqrt(a), a);
}
template <typename T>
T negate(T a) {
    return settle_nan(-a, a);
}
template <typename T>
T absolute(T a) {
    return settle_nan(std::fabs(a), a);
}
template <typename T>
T copy_sign(T sign, T magnitude) {
    return std::copysign(magnitude, sign);
}

// A sum that is subnormal is exact, so it needs no second look.
float add_ftz(float a, float b) { return flush_subnormal(add(flush_subnormal(a), flush_subnormal(b))); }
float subtract_ftz(float a, float b) { return add_ftz(a, -b); }

float multiply_ftz(float a, float b) {
    a = flush_subnormal(a);
    b = flush_subnormal(b);
    return flush_result(a * b, 2 * a * b);
}

float multiply_add_ftz(float a, float b, float c) {
    a = flush_subnormal(a);
    b = flush_subnormal(b);
    c = flush_subnormal(c);
    // Doubling the larger factor could overflow even where the result is near the limit.
    const bool a_is_smaller = std::fabs(a) < std::fabs(b);
    return flush_result(std::fma(a, b, c),
                        std::fma(a_is_smaller ? 2 * a : a, a_is_smaller ? b : 2 * b, 2 * c));
}

float divide_ftz(float a, float b) {
    a = flush_subnormal(a);
    b = flush_subnormal(b);
    return flush_result(a / b, 2 * a / b);
}

/// For an operation that sees to `.ftz` itself, if the row allows it.
void decode_rounded(Emitter& out, const Operation& operation) {
    const Slot result = out.apply_rounded(operation, out.sources(operation));
    out.assign(out.has("sat") ? out.apply(simd<saturate_to_unit<float>>, {result}) : result);
}

Slot flushed(Emitter& out, Slot value) {
    return out.has("ftz") ? out.apply(simd<flush_subnormal>, {value}) : value;
}

Slots flushed_sources(Emitter& out, const Operation& operation) {
    Slots sources = out.sources(operation);
    for (Slot& source : sources) source = flushed(out, source);
    return sources;
}

void decode_flushing(Emitter& out, const Operation& operation) {
    out.assign(flushed(out, out.apply_rounded(operation, flushed_sources(out, operation))));
}

void decode_extremum(Emitter& out, const Operation& operation) {
    Slots sources = flushed_sources(out, operation);
    sources.push_back(out.constant(extremum_variant(out.instruction())));
    out.assign(out.apply(operation, sources));
}

/// For the functions of hopper/, whose last argument says whether to flush.
void decode_approximate(Emitter& out, const Operation& operation) {
    Slots sources = out.sources(operation);
    sources.push_back(out.constant(out.has("ftz") ? 1 : 0, Width::predicate));
    out.assign(out.apply(operation, sources));
}

/// `expf` is most of many a kernel. Where the result is a normal number, `hopper::ex2_approx` comes down to
/// this.
FLAGSWEEP_LANE_LOOP void run_ex2(Context& context, const Op& op, Mask lanes) {
    constexpr s32 fraction_mask = (1 << 23) - 1;
    const u32* arguments = context.at<u32>(op.sources[0]);
    Lanes<u32> fixed;
    u32 extreme = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 magnitude = arguments[lane] & 0x7fffffffU;
        const u32 is_moderate = magnitude < to_word(126.0F) ? ~0U : 0;
        const auto whole = static_cast<s32>(from_word<float>(magnitude & is_moderate) * 0x1p23F);
        const s32 negative = ~whole + ((whole & fraction_mask) == 0 ? 1 : 0);
        fixed[lane] = static_cast<s32>(arguments[lane]) < 0 ? negative : whole;
        extreme |= ~is_moderate & lane_bit<u32>[lane];
    }
    const u16* squares = hopper::truncated_squares();
    Lanes<u32> powers;
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 offset = fixed[lane] & ((1U << hopper::offset_bits) - 1);
        const hopper::Segment& segment =
            hopper::ex2_segments[(fixed[lane] & fraction_mask) >> hopper::offset_bits];
        const s64 sum =
            segment.constant + s64{segment.linear} * offset + s64{segment.quadratic} * squares[offset];
        // The sum's leading one completes the exponent.
        powers[lane] = (fixed[lane] & ~fraction_mask) + to_word(0.5F) +
                       static_cast<u32>(sum >> (hopper::sum_places - 23));
    }
    commit(context, op.results[0], powers, lanes & ~extreme);
    if ((lanes & extreme) != 0) scalar<hopper::ex2_approx>.run(context, op, lanes & extreme);
}

constexpr Operation ex2{run_ex2, Type::f32, {Type::f32, Type::pred}, 2};

constexpr Row rows[] = {
    {"add" PTX_ROUNDING "? sat? f32", simd<add<float>>, decode_rounded},
    {"add" PTX_ROUNDING "? ftz sat? f32", simd<add_ftz>, decode_rounded},
    {"add" PTX_ROUNDING "? f64", simd<add<double>>, decode_rounded},
    {"sub" PTX_ROUNDING "? sat? f32", simd<subtract<float>>, decode_rounded},
    {"sub" PTX_ROUNDING "? ftz sat? f32", simd<subtract_ftz>, decode_rounded},
    {"sub" PTX_ROUNDING "? f64", simd<subtract<double>>, decode_rounded},
    {"mul" PTX_ROUNDING "? sat? f32", simd<multiply<float>>, decode_rounded},
    {"mul" PTX_ROUNDING "? ftz sat? f32", simd<multiply_ftz>, decode_rounded},
    {"mul" PTX_ROUNDING "? f64", simd<multiply<double>>, decode_rounded},
    {"fma|mad" PTX_ROUNDING " sat? f32", simd<multiply_add<float>>, decode_rounded},
    {"fma|mad" PTX_ROUNDING " ftz sat? f32", simd<multiply_add_ftz>, decode_rounded},
    {"fma|mad" PTX_ROUNDING " f64", simd<multiply_add<double>>, decode_rounded},
    {"div" PTX_ROUNDING " f32", simd<divide<float>>, decode_rounded},
    {"div" PTX_ROUNDING " ftz f32", simd<divide_ftz>, decode_rounded},
    {"div" PTX_ROUNDING " f64", simd<divide<double>>, decode_rounded},
    {"rcp" PTX_ROUNDING " ftz? f32", simd<reciprocal<float>>, decode_flushing},
    {"rcp" PTX_ROUNDING " f64", simd<reciprocal<double>>, decode_rounded},
    {"sqrt" PTX_ROUNDING " ftz? f32", simd<square_root<float>>, decode_flushing},
    {"sqrt" PTX_ROUNDING " f64", simd<square_root<double>>, decode_rounded},

    {"neg ftz? f32", simd<negate<float>>, decode_flushing},
    {"neg f64", simd<negate<double>>},
    {"abs ftz? f32", simd<absolute<float>>, decode_flushing},
    {"abs f64", simd<absolute<double>>},
    {"copysign f32", simd<copy_sign<float>>},
    {"copysign f64", simd<copy_sign<double>>},
    {"min ftz? f32", simd<float_minimum<float>>, decode_flushing},
    {"min f64", simd<float_minimum<double>>},
    {"max ftz? f32", simd<float_maximum<float>>, decode_flushing},
    {"max f64", simd<float_maximum<double>>},
    {"min|max ftz? NaN f32", scalar<extremum>, decode_extremum},
    {"min|max ftz? NaN? xorsign abs f32", scalar<extremum>, decode_extremum},

    {"rcp approx ftz? f32", scalar<hopper::rcp_approx>, decode_approximate},
    {"rsqrt approx ftz? f32", scalar<hopper::rsqrt_approx>, decode_approximate},
    {"sqrt approx ftz? f32", scalar<hopper::sqrt_approx>, decode_approximate},
    {"ex2 approx ftz? f32", ex2, decode_approximate},
    {"lg2 approx ftz? f32", scalar<hopper::lg2_approx>, decode_approximate},
    {"sin approx ftz? f32", scalar<hopper::sin_approx>, decode_approximate},
    {"cos approx ftz? f32", scalar<hopper::cos_approx>, decode_approximate},
    {"tanh approx f32", scalar<hopper::tanh_approx>},
    {"div approx ftz? f32", scalar<hopper::div_approx>, decode_approximate},
    {"div full ftz? f32", scalar<hopper::div_full>, decode_approximate},
    {"rcp approx ftz f64", scalar<hopper::rcp_approx_ftz_f64>},
    {"rsqrt approx ftz? f64", scalar<hopper::rsqrt_approx_f64>, decode_approximate},
};

}  // namespace floating
}  // namespace

std::span<const Row> float_rows() { return floating::rows; }

}  // namespace flagsweep::emulator

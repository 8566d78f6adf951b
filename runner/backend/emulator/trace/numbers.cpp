#include "backend/emulator/trace/numbers.hpp"

#include "backend/emulator/instructions/small_float.hpp"

namespace flagsweep::emulator::trace {
namespace {

constexpr u32 shape_bits = 0xffff & ~taint_mask;

bool is_single(Type type) { return type == Type::f32 || type == Type::tf32; }

Mask lane_if(bool condition, unsigned lane) { return lane_bit<u32>[lane] & (condition ? all_lanes : 0); }

/// These give the lanes whose shapes are not the usual ones.
FLAGSWEEP_LANE_LOOP Mask load_singles(const ShadowWord& __restrict word, Numbers& __restrict numbers) {
    Mask odd = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 tags = word.tags[lane];
        const u32 shapes = tags & in_both_halves(shape_bits);
        const double value = word.values[lane];
        const double real = numbers.real[lane];
        numbers.high[lane] = shapes != 0 ? value : real;
        numbers.taints[lane] = std::max(tags & taint_mask, tags >> 16 & taint_mask);
        odd |= lane_if((shapes != 0) & (shapes != in_both_halves(tag_of(Shape::single, 0))), lane);
    }
    return odd;
}

FLAGSWEEP_LANE_LOOP Mask load_halves(const ShadowWord& __restrict word, unsigned half,
                                     Numbers& __restrict numbers) {
    const Lanes<double>& values = half == 0 ? word.values : word.uppers;
    Mask odd = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 tag = word.tags[lane] >> 16 * half;
        const u32 shape = tag & shape_bits;
        const double value = values[lane];
        const double real = numbers.real[lane];
        numbers.high[lane] = shape != 0 ? value : real;
        numbers.taints[lane] = tag & taint_mask;
        odd |= lane_if((shape != 0) & (shape != tag_of(Shape::half, 0)), lane);
    }
    return odd;
}

FLAGSWEEP_LANE_LOOP Mask load_doubles(const ShadowWord* __restrict words, Numbers& __restrict numbers) {
    Mask odd = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 tags = words[1].tags[lane];
        const u32 shapes = tags & in_both_halves(shape_bits);
        const double high = words[1].values[lane];
        const double low = words[0].values[lane] * std::copysign(1.0, high);
        const double real = numbers.real[lane];
        numbers.high[lane] = shapes != 0 ? high : real;
        numbers.low[lane] = shapes != 0 ? low : 0;
        numbers.taints[lane] = tags & taint_mask;
        odd |= lane_if((tags != words[0].tags[lane]) |
                           ((shapes != 0) & (shapes != in_both_halves(tag_of(Shape::wide, 0)))),
                       lane);
    }
    return odd;
}

void load_integers(const Context& context, const Traced& operand, Mask lanes, Numbers& numbers) {
    const unsigned unused = 64 - 8 * ptx::size_of(operand.type);
    const Mask marked = operand.marked(context);
    for (const unsigned lane : LanesIn(lanes)) {
        const u64 bits = read_lane(context, operand.real, lane) << unused;
        DoubleDouble value;
        if (unused > 0)
            value.high = static_cast<double>(ptx::is_signed(operand.type) ? static_cast<s64>(bits) >> unused
                                                                          : static_cast<s64>(bits >> unused));
        else
            value = split_long(ptx::is_signed(operand.type) ? static_cast<long double>(static_cast<s64>(bits))
                                                            : static_cast<long double>(bits));
        set_number(numbers, lane, {value.high, value});
        if (!has_lane(marked, lane)) continue;
        const auto cells = operand.cells(context, lane);
        const Taint taint = taint_after_reading(context, std::max(cells[0].taint(), cells[1].taint()),
                                                operand.type == Type::s32);
        numbers.taints[lane] = mishap_of(taint) == Mishap::hashed ? 0 : taint;
    }
}

FLAGSWEEP_LANE_LOOP void negate_all(Numbers& numbers, bool has_low) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        numbers.real[lane] = -numbers.real[lane];
        numbers.high[lane] = -numbers.high[lane];
    }
    for (unsigned lane = 0; has_low && lane < warp_size; ++lane) numbers.low[lane] = -numbers.low[lane];
}

/// Changes the bits of `field` in the tags.
FLAGSWEEP_LANE_LOOP void commit_shadows(ShadowWord& __restrict word, Lanes<double>& __restrict plane,
                                        const Lanes<u32>& __restrict tags,
                                        const Lanes<double>& __restrict values, u32 field, Mask lanes) {
    Mask marked = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 chosen = lane_select<u32>(lanes, lane) & field;
        word.tags[lane] = (tags[lane] & chosen) | (word.tags[lane] & ~chosen);
        marked |= lane_if(word.tags[lane] != 0, lane);
    }
    word.marked = marked;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const double value = values[lane];
        const double old = plane[lane];
        plane[lane] = (u64{lanes} & lane_bit<u64>[lane]) != 0 ? value : old;
    }
}

template <bool has_low>
FLAGSWEEP_LANE_LOOP void make_tags(const Numbers& __restrict numbers, Shape shape, u32 copies,
                                   Lanes<u32>& __restrict tags) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const double real = numbers.real[lane];
        const double high = numbers.high[lane];
        const bool is_exact =
            ((real == high) & (!has_low || numbers.low[lane] == 0)) | (std::isnan(real) & std::isnan(high));
        tags[lane] = ((is_exact ? 0 : tag_of(shape, 0)) | numbers.taints[lane]) * copies;
    }
}

}  // namespace

Number known_number(const Context& context, const Site& site, unsigned lane, Type type, u64 bits,
                    const std::array<Cell, 2>& cells) {
    if (const auto number = number_in(type, bits, cells)) return *number;
    const double real = real_value(type, bits);
    return {real, {real}, std::max({cells[0].taint(), cells[1].taint(), lose_track(context, site, lane)})};
}

FLAGSWEEP_LANE_LOOP void load_reals(const Context& context, const Traced& operand, unsigned half,
                                    Lanes<double>& __restrict reals) {
    const u32* __restrict words = context.at<u32>(operand.real);
    if (operand.type == Type::f64)
        std::memcpy(reals.data(), words, sizeof reals);
    else if (is_single(operand.type))
        for (unsigned lane = 0; lane < warp_size; ++lane) reals[lane] = std::bit_cast<float>(words[lane]);
    else if (operand.type == Type::f16 || operand.type == Type::f16x2)
        for (unsigned lane = 0; lane < warp_size; ++lane) reals[lane] = Half::widen(words[lane] >> 16 * half);
    else
        for (unsigned lane = 0; lane < warp_size; ++lane)
            reals[lane] = std::bit_cast<float>(words[lane] >> 16 * half << 16);
}

FLAGSWEEP_LANE_LOOP static void load_as_exact(Numbers& numbers, bool has_low) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        numbers.high[lane] = numbers.real[lane];
        numbers.taints[lane] = 0;
    }
    if (has_low) numbers.low = {};
}

void load_numbers(const Context& context, const Site& site, const Traced& operand, unsigned half, Mask lanes,
                  Numbers& numbers) {
    if (!ptx::is_float(operand.type)) {
        numbers = {};
        return load_integers(context, operand, lanes, numbers);
    }
    const bool is_wide = operand.type == Type::f64;
    load_reals(context, operand, half, numbers.real);
    const ShadowWord& word = shadow_of(context, operand.shadow);
    Mask odd = 0;
    if ((operand.marked(context) & lanes) == 0)
        load_as_exact(numbers, is_wide);
    else
        odd = is_wide                   ? load_doubles(&word, numbers)
              : is_single(operand.type) ? load_singles(word, numbers)
                                        : load_halves(word, half, numbers);
    for (const unsigned lane : LanesIn(odd & lanes)) {
        auto cells = operand.cells(context, lane);
        if (half == 1) cells[0] = Cell::of(cells[0].piece(1), {});
        set_number(numbers, lane,
                   known_number(context, site, lane, operand.type,
                                read_lane(context, operand.real, lane) >> 16 * half, cells));
    }
    if (operand.negated) negate_all(numbers, is_wide);
}

void store_numbers(const Context& context, const Traced& result, unsigned half, Mask lanes,
                   const Numbers& numbers) {
    ShadowWord& word = shadow_of(context, result.shadow);
    Lanes<u32> tags;
    if (result.type == Type::f64) {
        make_tags<true>(numbers, Shape::wide, in_both_halves(1), tags);
        Lanes<double> low;
        for (unsigned lane = 0; lane < warp_size; ++lane)
            low[lane] = numbers.low[lane] * std::copysign(1.0, numbers.high[lane]);
        ShadowWord& second = shadow_of(context, result.shadow, 1);
        commit_shadows(word, word.values, tags, low, ~0U, lanes);
        return commit_shadows(second, second.values, tags, numbers.high, ~0U, lanes);
    }
    if (is_single(result.type))
        make_tags<false>(numbers, Shape::single, in_both_halves(1), tags);
    else
        make_tags<false>(numbers, Shape::half, 1U << 16 * half, tags);
    const u32 field = halves_in(result.type) == 2 ? 0xffffU << 16 * half : ~0U;
    commit_shadows(word, half == 0 ? word.values : word.uppers, tags, numbers.high, field, lanes);
    if (result.shadow.width == Width::wide) shadow_of(context, result.shadow, 1).clear(lanes);
}

}  // namespace flagsweep::emulator::trace

#include "backend/emulator/hopper/tensor_core.hpp"

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "backend/emulator/instructions/small_float.hpp"

namespace flagsweep::hopper {
namespace {

using emulator::Half;
using emulator::s32;
using emulator::s64;
using emulator::to_word;
using emulator::u32;
using emulator::u64;

/// Below the largest exponent among the terms of a sum.
constexpr s32 kept_places = 25;
/// So low that a product with a zero never has the largest exponent.
constexpr s32 exponent_of_zero = -1000;
/// Terms are never aligned to less than this.
template <bool in_half>
constexpr s32 least_sum_exponent = in_half ? -21 : -133;

constexpr unsigned group = 8;  // columns that are computed together
using Floats = float __attribute__((vector_size(4 * group), aligned(4), may_alias));
using Integers = s32 __attribute__((vector_size(4 * group), aligned(4), may_alias));
using Words = u32 __attribute__((vector_size(4 * group)));

/// Numbers as the adder sees them: a subnormal one keeps its format's least exponent. An infinity or a NaN is
/// its own significand.
template <unsigned size>
struct Unpacked {
    std::array<float, size> significands;
    std::array<s32, size> exponents;

    void set(unsigned index, float value, s32 least_exponent) {
        const s32 own = static_cast<s32>(to_word(value) >> 23 & 0xff) - 127;
        const s32 exponent = std::clamp(own, least_exponent, 127);
        // In two steps, because 2^-127 is not normal.
        significands[index] = value * std::bit_cast<float>((128 - exponent) << 23) * 0.5F;
        exponents[index] = value == 0 ? exponent_of_zero : exponent;
    }
};

float as_float(u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); }

template <typename Use>
void with_widening(MatrixElement element, Use use) {
    switch (element) {
        case MatrixElement::f16: return use([](u64 bits) { return Half::widen(static_cast<u32>(bits)); });
        case MatrixElement::bf16: return use([](u64 bits) { return as_float(bits << 16); });
        case MatrixElement::tf32: return use([](u64 bits) { return cut_to_tf32(as_float(bits)); });
        case MatrixElement::e4m3:
            return use([](u64 bits) { return emulator::E4M3::widen(static_cast<u32>(bits)); });
        case MatrixElement::e5m2:
            return use([](u64 bits) { return emulator::E5M2::widen(static_cast<u32>(bits)); });
        default: return use([](u64 bits) { return as_float(bits); });
    }
}

float float_of(MatrixElement element, u64 bits) {
    float value = 0;
    with_widening(element, [&](auto widen) { value = widen(bits); });
    return value;
}

/// fp8 is widened to f16 before it is multiplied.
s32 least_exponent_of(MatrixElement element) {
    return element == MatrixElement::f16 || cell_bytes(element) == 1 ? -14 : -126;
}

FLAGSWEEP_LANE_LOOP void unpack(const Fragment& fragment, const Cells& cells, Unpacked<most_cells>& into) {
    const s32 least = least_exponent_of(fragment.element);
    const unsigned size = fragment.size();
    with_widening(fragment.element, [&](auto widen) {
        for (unsigned index = 0; index < size; ++index) into.set(index, widen(cells[index]), least);
    });
}

/// The values of k that each pass through the adder takes.
struct Passes {
    std::array<unsigned, 32> order;
    unsigned length;
};

Passes passes_of(const MatrixProduct& product) {
    const unsigned depth = product.a.columns;
    const bool is_fp8 = cell_bytes(product.a.element) == 1;
    const bool is_halved = is_fp8 || (product.is_wmma && product.a.element == MatrixElement::tf32);
    Passes passes{.length = is_halved ? depth / 2 : depth};
    for (unsigned step = 0; step < depth; ++step) {
        // The low half of each register of fp8 goes first.
        const unsigned within = step % passes.length;
        passes.order[step] = is_fp8 ? within / 2 * 4 + step / passes.length * 2 + within % 2 : step;
    }
    return passes;
}

/// Toward zero, except that what is too large becomes infinite.
float cut_to_float(double sum) {
    const auto nearest = static_cast<float>(sum);
    const bool is_beyond = std::fabs(double{nearest}) > std::fabs(sum) && std::fabs(sum) < 0x1p128;
    return std::bit_cast<float>(to_word(nearest) - (is_beyond ? 1 : 0));
}

struct Factors {
    Unpacked<most_cells> a, b;
    const Partners* partners;
    unsigned depth, width;
};

/// One pass for a group of sums. Every term is cut toward zero at one place, and they are then added exactly.
template <bool in_half>
void add_products(const Factors& factors, unsigned row, unsigned column, std::span<const unsigned> steps,
                  float* sums) {
    const auto in_b = [&](unsigned k) {
        return (*factors.partners)[row * factors.depth + k] * factors.width + column;
    };
    const auto exponents_at = [&](unsigned k, Integers& into) {
        into = factors.a.exponents[row * factors.depth + k] +
               *reinterpret_cast<const Integers*>(&factors.b.exponents[in_b(k)]);
    };
    Unpacked<group> start;
    for (unsigned lane = 0; lane < group; ++lane) start.set(lane, sums[lane], in_half ? -14 : -126);

    Integers exponents = *reinterpret_cast<const Integers*>(start.exponents.data());
    Integers top = exponents > least_sum_exponent<in_half> ? exponents : least_sum_exponent<in_half>;
    for (const unsigned k : steps) {
        exponents_at(k, exponents);
        top = exponents > top ? exponents : top;
    }

    // A term has up to 27 bits and a sign, so one word cannot hold the sum of all 17.
    Words total{};
    Words other_total{};
    Floats unaligned{};  // finite unless a term is not
    const auto add = [&](const Floats& significands) {
        const Integers field = exponents - top + (kept_places + 127);
        const Floats aligned = significands * Floats((field > 0 ? field : 0) << 23);
        const Words sum = other_total + Words(__builtin_convertvector(aligned, Integers));
        other_total = total;
        total = sum;
        unaligned += significands;
    };
    exponents = *reinterpret_cast<const Integers*>(start.exponents.data());
    add(*reinterpret_cast<const Floats*>(start.significands.data()));
    for (const unsigned k : steps) {
        exponents_at(k, exponents);
        add(factors.a.significands[row * factors.depth + k] *
            *reinterpret_cast<const Floats*>(&factors.b.significands[in_b(k)]));
    }

    for (unsigned lane = 0; lane < group; ++lane) {
        const double exact =
            (static_cast<double>(static_cast<s32>(total[lane])) + static_cast<s32>(other_total[lane])) *
            emulator::power_of_two(top[lane] - kept_places);
        const float rounded = in_half ? Half::widen(Half::narrow(exact)) : cut_to_float(exact);
        sums[lane] = std::isfinite(unaligned[lane]) ? rounded + 0.0F : unaligned[lane];
    }
}

FLAGSWEEP_LANE_LOOP void multiply_in_tensor_core(const MatrixProduct& product, const Cells& a, const Cells& b,
                                                 const Partners& partners, Cells& cells) {
    Factors factors;
    factors.partners = &partners;
    factors.depth = product.a.columns;
    factors.width = product.b.columns;
    unpack(product.a, a, factors.a);
    unpack(product.b, b, factors.b);
    const unsigned size = product.d.size();
    std::array<float, most_cells> sums;
    with_widening(product.c.element, [&](auto widen) {
        for (unsigned index = 0; index < size; ++index) sums[index] = widen(cells[index]);
    });

    const bool gives_half = product.d.element == MatrixElement::f16;
    const bool in_half = gives_half && product.c.element == MatrixElement::f16;
    const Passes passes = passes_of(product);
    for (unsigned first = 0; first < factors.depth; first += passes.length) {
        const auto steps = std::span(passes.order).subspan(first, passes.length);
        for (unsigned row = 0; row < product.d.rows; ++row) {
            for (unsigned column = 0; column < factors.width; column += group) {
                float* const some = &sums[row * factors.width + column];
                if (in_half)
                    add_products<true>(factors, row, column, steps, some);
                else
                    add_products<false>(factors, row, column, steps, some);
            }
        }
    }
    if (gives_half)
        for (unsigned index = 0; index < size; ++index) cells[index] = Half::narrow(sums[index]);
    else
        for (unsigned index = 0; index < size; ++index)
            cells[index] = to_word(emulator::settle_nan(sums[index]));
}

/// One element's share of a product.
struct Dot {
    const MatrixProduct& product;
    const u64* row;
    const u64* column;
    const std::uint8_t* partners;

    u64 left(unsigned k) const { return row[k]; }
    u64 right(unsigned k) const { return column[std::size_t{partners[k]} * product.b.columns]; }
};

/// Hopper has no `m8n8k4` for f16, so ptxas calls a routine in f32, where these products are exact.
u64 add_quad_products(const Dot& dot, u64 start) {
    std::array<float, 4> terms{};
    for (unsigned k = 0; k < terms.size(); ++k)
        terms[k] = float_of(MatrixElement::f16, dot.left(k)) * float_of(MatrixElement::f16, dot.right(k));
    const float c = float_of(dot.product.c.element, start);
    if (dot.product.d.element == MatrixElement::f16)
        return Half::narrow(c + (terms[0] + terms[1]) + (terms[2] + terms[3]));
    return to_word(emulator::settle_nan(c + (0.0F + terms[0] + terms[1] + terms[2] + terms[3])));
}

/// Not inlined, so that it stays between the changes of rounding mode.
__attribute__((noinline)) u64 add_double_products(const Dot& dot, u64 start) {
    auto sum = std::bit_cast<double>(start);
    for (unsigned k = 0; k < dot.product.a.columns; ++k) {
        const auto left = std::bit_cast<double>(dot.left(k));
        const auto right = std::bit_cast<double>(dot.right(k));
        sum = emulator::settle_nan(std::fma(left, right, sum), left, sum, right);
    }
    return to_word(sum);
}

s32 integer_of(MatrixElement element, u64 cell, unsigned nibble) {
    if (element == MatrixElement::s8) return static_cast<s32>(cell ^ 0x80) - 0x80;
    if (element == MatrixElement::u8) return static_cast<s32>(cell);
    const auto bits = static_cast<s32>(cell >> 4 * nibble & 0xf);
    return element == MatrixElement::s4 ? (bits ^ 8) - 8 : bits;
}

u64 add_integer_products(const Dot& dot, u64 start) {
    const MatrixProduct& product = dot.product;
    const bool has_nibbles = product.a.element == MatrixElement::s4 || product.a.element == MatrixElement::u4;
    s64 sum = static_cast<s32>(start);
    for (unsigned k = 0; k < product.a.columns; ++k) {
        const u64 left = dot.left(k);
        const u64 right = dot.right(k);
        if (product.a.element == MatrixElement::b1)
            sum += std::popcount(product.counts_differences ? left ^ right : left & right);
        else
            for (unsigned nibble = 0; nibble < (has_nibbles ? 2 : 1); ++nibble)
                sum += s64{integer_of(product.a.element, left, nibble)} *
                       integer_of(product.b.element, right, nibble);
    }
    return static_cast<u32>(product.saturates ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
}

void multiply_by_elements(const MatrixProduct& product, const Cells& a, const Cells& b,
                          const Partners& partners, Cells& sums, u64 (*add)(const Dot&, u64)) {
    for (unsigned row = 0; row < product.d.rows; ++row) {
        for (unsigned column = 0; column < product.d.columns; ++column) {
            u64& sum = sums[row * product.d.columns + column];
            const std::size_t first = std::size_t{row} * product.a.columns;
            sum = add({product, &a[first], &b[product.column_of_b(row, column)], &partners[first]}, sum);
        }
    }
}

}  // namespace

FLAGSWEEP_LANE_LOOP void values_of(MatrixElement element, std::span<const std::uint64_t> bits,
                                   double* values) {
    if (element == MatrixElement::f64)
        std::memcpy(values, bits.data(), bits.size_bytes());
    else
        with_widening(element, [&](auto widen) { std::ranges::transform(bits, values, widen); });
}

void multiply_add(const MatrixProduct& product, const Cells& a, const Cells& b, const Partners& partners,
                  Cells& sums) {
    if (!is_float(product.a.element))
        return multiply_by_elements(product, a, b, partners, sums, add_integer_products);
    if (product.count > 1) return multiply_by_elements(product, a, b, partners, sums, add_quad_products);
    if (product.a.element != MatrixElement::f64)
        return multiply_in_tensor_core(product, a, b, partners, sums);
    constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(modes[static_cast<std::size_t>(product.rounding)]);
    multiply_by_elements(product, a, b, partners, sums, add_double_products);
    std::fesetround(FE_TONEAREST);
}

}  // namespace flagsweep::hopper

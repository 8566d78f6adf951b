#include "hopper/matrix_operands.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/digest.hpp"

namespace flagsweep::hopper {
namespace {

using Bits = std::uint64_t;

class Draws {
public:
    explicit Draws(Bits seed) : state_(scrambled(seed)) {}

    Bits bits() { return scrambled(++state_); }
    int between(int low, int high) {
        return low + static_cast<int>(bits() % static_cast<Bits>(high - low + 1));
    }
    bool one_in(int count) { return count != 0 && between(1, count) == 1; }
    int among(std::initializer_list<int> choices) { return choices.begin()[bits() % choices.size()]; }

private:
    Bits state_;
};

struct FloatFormat {
    int exponent_bits, fraction_bits;

    int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

FloatFormat format_of(MatrixElement element) {
    switch (element) {
        case MatrixElement::f16: return {5, 10};
        case MatrixElement::bf16: return {8, 7};
        case MatrixElement::f64: return {11, 52};
        case MatrixElement::e4m3: return {4, 3};
        case MatrixElement::e5m2: return {5, 2};
        default: return {8, 23};
    }
}

/// What the elements of one matrix have in common. A rate of n is one in n, and 0 is never.
struct Style {
    int exponent, spread, zero_rate, special_rate, negative_rate, plain_rate, full_rate;
};

Style draw_style(Draws& draws, int exponent) {
    return {exponent,
            draws.among({0, 0, 1, 2, 4, 8, 14, 30}),
            draws.among({0, 0, 0, 0, 8, 2, 2, 2, 2, 1}),
            draws.among({0, 0, 0, 0, 0, 0, 200, 12}),
            draws.among({2, 2, 2, 2, 0, 1}),
            draws.among({0, 0, 0, 2, 1}),
            draws.among({0, 0, 0, 0, 4, 1})};
}

Bits draw_float(Draws& draws, FloatFormat format, const Style& style) {
    const Bits ones = (Bits{1} << format.fraction_bits) - 1;
    const int top = 2 * format.bias() + 1;
    const Bits sign =
        draws.one_in(style.negative_rate) ? Bits{1} << (format.exponent_bits + format.fraction_bits) : 0;
    if (draws.one_in(style.special_rate)) {
        const Bits payload = draws.one_in(3) ? draws.bits() & ones : 0;
        return sign | static_cast<Bits>(top) << format.fraction_bits | payload >> draws.among({0, 0, 12});
    }
    if (draws.one_in(style.zero_rate)) return sign;
    Bits fraction = draws.bits() & ones;
    if (draws.one_in(style.full_rate)) fraction = ones;
    if (draws.one_in(style.plain_rate)) fraction = draws.one_in(4) ? 1 : 0;
    const int field =
        std::min(style.exponent + draws.between(-style.spread, style.spread) + format.bias(), top - 1);
    if (field > 0) return sign | static_cast<Bits>(field) << format.fraction_bits | fraction;
    return sign | (fraction | (ones + 1)) >> std::min(1 - field, format.fraction_bits);
}

/// A few powers of two whose products tie, and a few much smaller ones that break the tie unless they are cut
/// off.
Bits draw_tie_maker(Draws& draws, FloatFormat format, int exponent, int drop) {
    const int choice = draws.between(0, 5);
    const Style style{.exponent = choice == 0 ? exponent : exponent - drop,
                      .spread = choice == 0 ? 0 : 1,
                      .zero_rate = choice < 2 ? 0 : 1,
                      .negative_rate = 2,
                      .plain_rate = 1};
    return draw_float(draws, format, style);
}

/// Sums start near either end of s32 often enough to saturate.
Bits draw_integer(Draws& draws, MatrixElement element, const Style& style) {
    if (element != MatrixElement::s32)
        return draws.one_in(style.full_rate) ? draws.among({0x7f, 0x80, 0xff}) : draws.bits() & 0xff;
    const int reach = 1 << std::min(style.spread + 5, 20);
    return (draws.among({0, 1, 1}) * (Bits{1} << 31) + draws.between(-reach, reach)) & 0xffffffff;
}

/// The codes that PTX allows for `ordered_metadata`.
Bits draw_metadata(Draws& draws, MatrixElement element) {
    Bits word = 0;
    for (int shift = 0; shift < 32; shift += 4)
        word |= static_cast<Bits>(element == MatrixElement::tf32 ? draws.among({4, 14})
                                                                 : draws.among({4, 8, 9, 12, 13, 14}))
                << shift;
    return word;
}

}  // namespace

std::uint64_t scrambled(std::uint64_t seed) { return digest_of(std::as_bytes(std::span(&seed, 1))).low; }

void draw_matrix_operands(const MatrixProduct& product, std::uint64_t seed,
                          std::span<std::uint64_t> registers) {
    Draws draws(seed);
    const FloatFormat factor = format_of(product.a.element);
    const FloatFormat sum = format_of(product.d.element);
    // The products lie at the bottom of the sum's range, at its top, or anywhere.
    const int reach = 2 * factor.bias();
    const int least = std::max(-sum.bias() - sum.fraction_bits - 8, -reach - 2 * factor.fraction_bits);
    const int most = std::min(sum.bias(), reach);
    const bool makes_ties = draws.one_in(4);
    const int tie = -sum.bias() - sum.fraction_bits + draws.among({0, 0, 0, 1, 2, draws.between(0, 40)});
    const int scale = makes_ties
                          ? std::max(tie, least)
                          : draws.among({draws.between(least, least + 36), draws.between(most - 6, most),
                                         draws.between(least, most), draws.between(-4, 4)});
    const int left =
        scale / 2 +
        (makes_ties ? 0 : draws.between(-factor.bias(), factor.bias()) / draws.among({1, 2, 100}));
    const int start = scale + (makes_ties ? draws.among({1, sum.fraction_bits + 1})
                                          : draws.between(-30, 30) / draws.among({1, 1, 3, 10}));
    const int drop = draws.among({11, 11, draws.between(2, 14)});
    const auto draw_cell = [&](MatrixElement element, const Style& style) {
        if (!is_float(element)) return draw_integer(draws, element, style);
        return makes_ties ? draw_tie_maker(draws, format_of(element), style.exponent, drop)
                          : draw_float(draws, format_of(element), style);
    };

    auto word = registers.begin();
    for (const auto& [fragment, exponent] :
         {std::pair(&product.a, left), {&product.b, scale - left}, {&product.c, start}}) {
        const Style style = draw_style(draws, exponent);
        const MatrixElement element = fragment->element;
        for (unsigned index = 0; index < 32 * fragment->registers(); ++index, ++word) {
            *word = 0;
            for (unsigned item = 0; item < fragment->items_per_register(); ++item)
                *word |= draw_cell(element, style) << item * 8 * cell_bytes(element);
        }
    }
    if (!product.is_sparse) return;
    const bool is_arbitrary = draws.one_in(4) && product.a.element != MatrixElement::tf32;
    std::generate_n(word, 32,
                    [&] { return is_arbitrary ? draws.bits() : draw_metadata(draws, product.a.element); });
}

}  // namespace flagsweep::hopper

#include "backend/emulator/trace/cells.hpp"

#include "model/small_floats.hpp"

namespace flagsweep::emulator::trace {

using ptx::Type;

int precision_of(Type type) {
    switch (type) {
        case Type::f64: return 53;
        case Type::f16:
        case Type::f16x2:
        case Type::tf32: return 11;
        case Type::bf16:
        case Type::bf16x2: return 8;
        default: return 24;
    }
}

double real_value(Type type, u64 bits) {
    switch (type) {
        case Type::f64: return std::bit_cast<double>(bits);
        case Type::f16:
        case Type::f16x2: return f16_to_float(static_cast<u16>(bits));
        case Type::bf16:
        case Type::bf16x2: return bf16_to_float(static_cast<u16>(bits));
        default: return std::bit_cast<float>(static_cast<u32>(bits));
    }
}

std::optional<Number> number_in(Type type, u64 bits, const std::array<Cell, 2>& cells) {
    const double real = real_value(type, bits);
    const Piece low = cells[0].piece(0);
    const Piece high = cells[0].piece(1);
    Number number{real, {real}, cells[0].taint()};
    const auto with = [&](double value) { return Number{real, {value}, number.taint}; };
    // A bf16 is the upper half of an f32, so each may be made from the other's bits.
    const auto is_near = [&](Piece piece) {
        return std::fabs(piece.value - real) <= 0x1p-6 * std::fabs(real);
    };
    if (type == Type::f64) {
        number.taint = std::max(number.taint, cells[1].taint());
        if (!cells[0].is_float() && !cells[1].is_float()) return number;
        if (low.shape() != Shape::wide || cells[1].piece(0).shape() != Shape::wide) return std::nullopt;
        number.truth = {cells[1].value, std::signbit(cells[1].value) ? -low.value : low.value};
        return number;
    }
    if (type == Type::f32 || type == Type::tf32) {
        if (!cells[0].is_float()) return number;
        if (low.shape() == Shape::single && high.shape() == Shape::single) return with(low.value);
        const bool is_widened =
            !low.is_float() && (bits & 0xffff) == 0 &&
            (high.shape() == Shape::half || (high.shape() == Shape::single && is_near(high)));
        return is_widened ? std::optional(with(high.value)) : std::nullopt;
    }
    number.taint = low.taint();
    if (!low.is_float()) return number;
    if (low.shape() == Shape::half || (low.shape() == Shape::single && is_near(low))) return with(low.value);
    return std::nullopt;
}

std::array<Cell, 2> cells_of(Type type, const Number& number) {
    const auto [high, low] = number.truth;
    const bool is_exact = (number.real == high && (type != Type::f64 || low == 0)) ||
                          (std::isnan(number.real) && std::isnan(high));
    const auto shape = [&](Shape inexact) { return is_exact ? Shape::none : inexact; };
    // The low part takes its sign from the high one, so that a change of the sign bit need not reach both
    // words.
    if (type == Type::f64)
        return {Cell::of(shape(Shape::wide), number.taint, std::signbit(high) ? -low : low),
                Cell::of(shape(Shape::wide), number.taint, high)};
    if (type == Type::f32 || type == Type::tf32) return {Cell::of(shape(Shape::single), number.taint, high)};
    return {Cell{tag_of(shape(Shape::half), number.taint), high}};
}

}  // namespace flagsweep::emulator::trace

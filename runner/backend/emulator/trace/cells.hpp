#pragma once

#include <algorithm>
#include <optional>

#include "backend/emulator/machine/lanes.hpp"
#include "backend/emulator/trace/double_double.hpp"
#include "ptx/types.hpp"

/// What tracing keeps beside each 32 bits of a register or of memory. Zeros stand for bits that are exact and
/// harmless, so inputs cost nothing, and an instruction that moves bits need not know their type.
namespace flagsweep::emulator::trace {

/// Something that happened to a value, and that those computed from it inherit. The later one wins.
enum class Mishap : u8 {
    none,
    converted,  // an integer from a float, which a narrow store may yet cut off
    wrapped,    // a signed overflow, harmless until something reads the sign
    hashed,     // an overflow that is meant
    narrowed,   // from f64 to f32
    coarse,     // too far from its true value, for none of the next three reasons
    underflow,
    absorption,
    cancellation,
    lost,  // its true value is unknown, and the real one stands in
    nonfinite,
    absent_zero,  // from a lane that took no part in a shuffle, harmless in a sum
    conversion,
    overflow,
    shuffle,
    diverged  // of a decision, never of a value
};

/// A mishap, and which of the lines that have had it.
using Taint = u32;
constexpr unsigned origin_bits = 9;
constexpr Taint taint_mask = 0x1fff;

constexpr Mishap mishap_of(Taint taint) { return static_cast<Mishap>(taint >> origin_bits); }
constexpr Taint least_taint(Mishap mishap) { return static_cast<Taint>(mishap) << origin_bits; }
constexpr bool is_degraded(Mishap mishap) {
    return mishap >= Mishap::coarse && mishap <= Mishap::cancellation;
}

/// What the number beside 16 bits is the true value of. An f64 has a double-double's part beside each word.
enum class Shape : u8 { none, half, single, wide, integer };
constexpr unsigned shape_shift = 13;

constexpr u32 tag_of(Shape shape, Taint taint) { return static_cast<u32>(shape) << shape_shift | taint; }
constexpr u32 in_both_halves(u32 tag) { return tag * 0x10001; }

/// The shadow of 16 bits.
struct Piece {
    u32 tag = 0;
    double value = 0;

    Shape shape() const { return static_cast<Shape>(tag >> shape_shift); }
    Taint taint() const { return tag & taint_mask; }
    bool is_float() const { return shape() != Shape::none && shape() != Shape::integer; }
};

/// The shadow of 32 bits. `upper` serves only a 16-bit float in their upper half.
struct Cell {
    u32 tags = 0;
    double value = 0;
    double upper = 0;

    static Cell of(Shape shape, Taint taint, double value = 0) {
        return {in_both_halves(tag_of(shape, taint)), value};
    }
    static Cell of(Piece low, Piece high) {
        // The upper halves of two f32s are two bf16s.
        if (low.shape() == Shape::single && high.shape() == Shape::single && low.value != high.value)
            return {tag_of(Shape::half, low.taint()) | tag_of(Shape::half, high.taint()) << 16, low.value,
                    high.value};
        return {low.tag | high.tag << 16, low.value, high.value};
    }

    Piece piece(unsigned index) const {
        const Piece found{tags >> 16 * index & 0xffff, value};
        return index == 1 && (found.shape() == Shape::half || (tags & 0xffff) != found.tag)
                   ? Piece{found.tag, upper}
                   : found;
    }
    Taint taint() const { return std::max(tags & taint_mask, tags >> 16 & taint_mask); }
    bool is_float() const { return piece(0).is_float() || piece(1).is_float(); }
    /// Whether `upper` is in use.
    static bool has_upper(u32 tags) {
        return tags >> 16 != 0 &&
               (tags >> 16 != (tags & 0xffff) || tags >> (16 + shape_shift) == static_cast<u32>(Shape::half));
    }

    Cell with(unsigned index, Piece changed) const {
        return index == 0 ? of(changed, piece(1)) : of(piece(0), changed);
    }
    Cell with_taint(Taint taint) const {
        const auto raised = [&](Piece own) {
            return Piece{tag_of(own.shape(), std::max(own.taint(), taint)), own.value};
        };
        return of(raised(piece(0)), raised(piece(1)));
    }
};

/// Cells in a row, as three planes, of which a program touches only those that it needs.
struct Cells {
    static constexpr u64 chunk = 1024;

    u32* tags = nullptr;
    double* values = nullptr;
    double* uppers = nullptr;
    u8* touched = nullptr;  // for each chunk, whether any tag in it was set

    Cell get(u64 index) const {
        const u32 found = tags[index];
        if (found == 0) return {};
        return {found, values[index], Cell::has_upper(found) ? uppers[index] : 0};
    }
    void set(u64 index, const Cell& cell) const {
        if (cell.tags == 0 && tags[index] == 0) return;
        touched[index / chunk] = 1;
        tags[index] = cell.tags;
        values[index] = cell.value;
        if (Cell::has_upper(cell.tags)) uppers[index] = cell.upper;
    }
};

/// The shadow of a register's 32 bits in each lane. A wide register has two.
struct ShadowWord {
    Lanes<u32> tags{};
    Lanes<double> values{};
    Lanes<double> uppers{};
    Mask marked = 0;  // the lanes whose tags are not zero

    Cell get(unsigned lane) const { return {tags[lane], values[lane], uppers[lane]}; }
    void set(unsigned lane, const Cell& cell) {
        tags[lane] = cell.tags;
        values[lane] = cell.value;
        uppers[lane] = cell.upper;
        marked = (marked & ~(Mask{1} << lane)) | static_cast<Mask>(cell.tags != 0) << lane;
    }
    void clear(Mask lanes) {
        if ((marked & lanes) == 0) return;
        for (unsigned lane = 0; lane < warp_size; ++lane) tags[lane] &= ~lane_select<u32>(lanes, lane);
        marked &= ~lanes;
    }
};

/// The register's shadow. Constants have an empty one.
inline ShadowWord& shadow_of(const Context& context, Slot slot, unsigned word = 0) {
    static ShadowWord empty;
    return slot.bank == Bank::constants ? empty : context.shadows[slot.offset / sizeof(Lanes<u32>) + word];
}

inline unsigned words_in(Slot slot) { return slot.width == Width::wide ? 2 : 1; }

/// A float, as the machine has it and as it should be.
struct Number {
    double real = 0;
    DoubleDouble truth;
    Taint taint = 0;

    double error() const { return (real - truth.high) - truth.low; }
    bool is_within(double relative) const { return std::fabs(error()) <= relative * std::fabs(truth.high); }
};

/// In significand bits. The `x2` types count as one of their halves.
int precision_of(ptx::Type type);
double real_value(ptx::Type type, u64 bits);

/// The float of this type that `bits` start with. `cells` are those of its words; a 16-bit float is the
/// first's first piece. Nothing if its bits come from rounded floats of another type.
std::optional<Number> number_in(ptx::Type type, u64 bits, const std::array<Cell, 2>& cells);

/// The reverse.
std::array<Cell, 2> cells_of(ptx::Type type, const Number& number);

}  // namespace flagsweep::emulator::trace

#pragma once

#include <cstdint>
#include <span>

#include "expr/real.hpp"

namespace flagsweep {

enum class Operator : std::uint8_t {
    negate,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    ceil_divide,
    shift_left,
    shift_right,
    bit_not,
    bit_and,
    bit_or,
    bit_xor,
    minimum,
    maximum,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    logical_not,
    logical_and,
    logical_or,
    choose,
};

/// Shifts and bit operations. They give NaN for a fraction, a negative count, or more than 126 bits.
inline bool needs_integers(Operator op) { return op >= Operator::shift_left && op <= Operator::bit_xor; }
inline bool is_integer_division(Operator op) {
    return op >= Operator::floor_divide && op <= Operator::ceil_divide;
}
inline bool is_comparison(Operator op) { return op >= Operator::less && op <= Operator::not_equal; }

Real apply_operator(Operator op, const Real* operands);

/// Element by element, in IEEE arithmetic. Operands that `op` does not take are not read.
void apply_operator(Operator op, const double* a, const double* b, const double* c, std::span<double> into);

}  // namespace flagsweep

#pragma once

#include <cmath>
#include <span>

#include "expr/functions.hpp"
#include "expr/operators.hpp"

namespace flagsweep {

/// A double, and how far the true value can be from it. An infinity or NaN with no error is the true
/// value; an error that is not finite means that doubles cannot tell.
struct Bounded {
    double value = 0;
    double error = 0;

    static Bounded unknown() { return {0, HUGE_VAL}; }
    static Bounded of(const Real& exact);
};

/// Element by element. Operands that `op` does not take are not read.
void apply_operator(Operator op, const Bounded* a, const Bounded* b, const Bounded* c,
                    std::span<Bounded> into);

/// `op` is `minimum` or `maximum`.
Bounded extreme_of(Operator op, const Bounded& a, const Bounded& b);

Bounded apply_function(const MathFunction& function, const Bounded* arguments);

}  // namespace flagsweep

#pragma once

#include <string_view>

#include "backend/emulator/trace/cells.hpp"

namespace flagsweep::emulator::trace {

/// A Number in each lane.
struct Numbers {
    Lanes<double> real;
    Lanes<double> high;
    Lanes<double> low;  // only where an f64 takes part
    Lanes<Taint> taints;
};

/// What an operation on floats means, without its rounding.
struct Formula {
    /// How it can harm a value.
    enum class Kind : u8 { sum, product, logarithm, conversion, minimum, maximum, sign, other };

    /// Sets the result's true value in at least these lanes. Its real value is already there.
    using Compute = void (*)(const Formula&, const Numbers* operands, Numbers& result, Mask lanes);
    template <typename T>
    using Function = T (*)(T, T, T);

    std::string_view name;
    std::size_t arity = 1;
    Compute narrow = nullptr;  // in f64
    Compute wide = nullptr;    // in more
    Kind kind = Kind::other;
    std::string_view pattern;  // "{} + {}"; none for a function
    Function<double> in_double = nullptr;
    Function<long double> in_long_double = nullptr;
};

/// By an instruction's opcode, or the name of a function in the math library. Null if it is unknown.
const Formula* find_formula(std::string_view name);

}  // namespace flagsweep::emulator::trace

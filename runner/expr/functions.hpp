#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "expr/real.hpp"

namespace flagsweep {

/// Twice the worst error that glibc lists for any of these functions, in any precision.
constexpr double worst_function_ulps = 20;

/// One of the language's math functions. Each form takes a pointer to `arity` arguments.
struct MathFunction {
    std::string_view name;
    std::size_t arity;
    Real (*precise)(const Real*);
    /// Within `fast_ulps`; null where the C library promises no such thing.
    double (*fast)(const double*) = nullptr;
    /// Within `worst_function_ulps` of a long double.
    long double (*extended)(const long double*) = nullptr;
    /// IEEE 754 fixes the result of `fast`.
    bool is_standardised = false;
    double fast_ulps = worst_function_ulps;
    /// It rises and falls without end, so its values at two points say little of those between.
    bool oscillates = false;
};

std::span<const MathFunction> math_functions();

/// Also finds C's `float` spellings, such as `expf`. Null if there is none.
const MathFunction* find_math_function(std::string_view name);

/// The double nearest to the true result, and so the same with every C library and processor.
double correctly_rounded(const MathFunction& function, const double* arguments);

}  // namespace flagsweep

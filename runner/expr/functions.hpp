#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "expr/real.hpp"

namespace flagsweep {

/// One of the language's math functions. Each form takes a pointer to `arity` arguments.
struct MathFunction {
    std::string_view name;
    std::size_t arity;
    Real (*precise)(const Real*);
    /// Within `fast_function_ulps`; null where the C library promises no such thing.
    double (*fast)(const double*) = nullptr;
    /// The same in long double.
    long double (*extended)(const long double*) = nullptr;
    /// IEEE 754 fixes the result of `fast`.
    bool is_exact = false;
};

/// Twice the worst error that glibc lists for these functions.
constexpr double fast_function_ulps = 20;

std::span<const MathFunction> math_functions();

/// Also finds C's `float` spellings, such as `expf`. Null if there is none.
const MathFunction* find_math_function(std::string_view name);

/// The double nearest to the true result, and so the same with every C library and processor.
double correctly_rounded(const MathFunction& function, const double* arguments);

}  // namespace flagsweep

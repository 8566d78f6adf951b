#pragma once

#include <map>
#include <string>

#include "data/array.hpp"
#include "expr/expression.hpp"

namespace flagsweep {

/// A reference given as a formula. Buffers broadcast as in NumPy; `sum` and one-argument `max` run over
/// the last axis; `i` is the output's flat index.
struct Formula {
    Expression expression;
    Scope scope;  // params, defines and scalar arguments as the kernel sees them
    ElementType output_type = ElementType::f32;
    Shape output_shape;
};

/// Throws InputError for an unknown name or for shapes that do not fit together.
void check_formula(const Formula& formula, const std::map<std::string, Shape>& buffers);

/// `buffers` holds at least those that the formula names, as they are before the run.
TrueValues formula_reference(const Formula& formula, const std::map<std::string, const Array*>& buffers);

}  // namespace flagsweep

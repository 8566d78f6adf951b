#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "expr/node.hpp"
#include "reference/formula.hpp"

namespace flagsweep {

/// One distinct part of a formula, with its shape.
struct FormulaTerm {
    enum class Kind : std::uint8_t { constant, index, buffer, element, operation, function, reduction };

    Kind kind = Kind::constant;
    const ExpressionNode* node = nullptr;
    Operator op = Operator::add;
    std::vector<std::size_t> operands;  // earlier terms
    Real constant;
    Shape shape;
    std::size_t reduced_axes = 0;  // at the end of `shape`, of extent 1
    std::size_t run_length = 0;    // of a reduction: how many elements make one result
    Shape buffer_shape;            // of an element: one extent for each index
};

struct FormulaPlan {
    std::vector<FormulaTerm> terms;
    std::size_t root = 0;
    /// The output's elements in the shape that the root broadcasts to.
    Shape space;

    /// What `term` is computed from element by element, operands first and itself last. Reductions are
    /// leaves here: each is a pass of its own.
    std::vector<std::size_t> terms_under(std::size_t term) const;
};

/// Throws InputError. The result points into the formula's expression.
FormulaPlan plan_formula(const Formula& formula, const std::map<std::string, Shape>& buffers);

/// Where element `flat` of `space` lies in an array of `shape` that broadcasts to it.
std::size_t broadcast_position(const Shape& space, const Shape& shape, std::size_t flat);

/// `index` as a position on one axis of an element's buffer. Throws InputError.
std::size_t checked_index(const Expression& expression, const FormulaTerm& element, std::size_t axis,
                          const Real& index);

}  // namespace flagsweep

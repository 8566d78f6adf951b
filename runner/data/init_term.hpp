#pragma once

#include <cstdint>
#include <vector>

#include "expr/expression.hpp"
#include "expr/node.hpp"
#include "model/element_type.hpp"

namespace flagsweep {

/// A part of an `init` expression, with all that is the same for every element already worked out.
struct InitTerm {
    enum class Kind : std::uint8_t { constant, index, operation, function, draw };

    Kind kind = Kind::constant;
    const ExpressionNode* node = nullptr;
    std::vector<InitTerm> operands;
    Real constant;
    double rounded_constant = 0;
};

/// Throws InputError for all that can be known to be wrong without drawing. The result points into `init`.
InitTerm prepare_init(const Expression& init, const Scope& scope, ElementType type);

}  // namespace flagsweep

#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "expr/expression.hpp"
#include "expr/node.hpp"

namespace flagsweep {

using PreciseValue = std::variant<Real, std::string>;

/// `pi`, `inf`, `FLT_MAX` and the like; null for any other name.
const Real* find_constant(std::string_view name);

/// A whole number as it is, and any other rounded to a double: what a user would call the value of `x`.
Real settled(const Real& x);

/// Removes the last few bits' noise from a result that should be whole, such as 0.07 * 100.
Real snapped(const Real& x);

/// For a shift or bit operation that gave NaN.
InputError bits_error(const Expression& expression, const ExpressionNode& node);
InputError too_large_error(const Expression& expression, const ExpressionNode& node);

/// How a scope's numbers are read. A double has only its exact value, but where a user typed it as `0.1`,
/// they mean a tenth.
enum class ScopeNumbers : std::uint8_t { as_typed, exact };

/// Evaluates the parts of an expression that have one value. Throws InputError at the node to blame.
class ScalarEvaluator {
public:
    /// `other_names` are those that the caller gives a meaning, such as `i`; they beat the scope's.
    ScalarEvaluator(const Expression& expression, const Scope& scope,
                    std::vector<std::string> other_names = {}, ScopeNumbers numbers = ScopeNumbers::as_typed);

    /// Whether `node` is free of draws, reductions, buffer elements and the other names.
    bool is_scalar(const ExpressionNode& node) const;

    PreciseValue value(const ExpressionNode& node) const;
    Real number(const ExpressionNode& node) const;

private:
    void check(const ExpressionNode& node) const;
    InputError unknown_name(const ExpressionNode& node) const;
    PreciseValue compute(const ExpressionNode& node) const;
    Real compute_number(const ExpressionNode& node) const;
    PreciseValue look_up(const ExpressionNode& node) const;
    Real size_of(const ExpressionNode& node) const;
    Real call(const ExpressionNode& node) const;
    PreciseValue operate(const ExpressionNode& node) const;
    Real compare_equal(const ExpressionNode& node) const;
    Real divide_whole(const ExpressionNode& node, const Real& a, const Real& b) const;

    const Expression& expression_;
    const Scope& scope_;
    std::vector<std::string> other_names_;
    ScopeNumbers numbers_;
};

}  // namespace flagsweep

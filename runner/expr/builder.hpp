#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "expr/expression.hpp"
#include "expr/lexer.hpp"
#include "expr/node.hpp"

namespace flagsweep {

constexpr std::size_t max_expression_depth = 200;
constexpr std::size_t max_expression_nodes = 10'000;
constexpr std::size_t max_expression_bytes = 100'000;

/// Makes the nodes of one expression: knows what each call means, and keeps the tree within its limits.
class NodeBuilder {
public:
    using Operands = std::vector<ExpressionNode>;

    explicit NodeBuilder(const Expression& source) : source_(source) {}

    ExpressionNode node(ExpressionNode::Kind kind, const ExpressionToken& token,
                        Operands operands = {}) const;
    ExpressionNode call(const ExpressionToken& name, Operands arguments);
    ExpressionNode operation(Operator op, const ExpressionToken& token, Operands operands) const;
    ExpressionNode function(const MathFunction& function, const ExpressionToken& token,
                            Operands operands) const;

    /// A braced list would copy each subtree.
    template <typename... Nodes>
    static Operands list(Nodes... nodes) {
        Operands operands;
        (operands.push_back(std::move(nodes)), ...);
        return operands;
    }

    InputError too_deep(std::size_t offset) const;

private:
    void require_arity(const ExpressionToken& name, const Operands& arguments, std::size_t arity) const;
    ExpressionNode extreme(const ExpressionToken& name, Operands arguments) const;
    ExpressionNode reduction(Reduction reduction, const ExpressionToken& name, Operands arguments) const;

    const Expression& source_;
    std::uint32_t draws_ = 0;
};

/// Every name that can be called.
std::vector<std::string> callable_names();

}  // namespace flagsweep

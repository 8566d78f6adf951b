#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "expr/functions.hpp"
#include "expr/operators.hpp"
#include "expr/real.hpp"

namespace flagsweep {

enum class Distribution : std::uint8_t { uniform, normal, log_uniform, special };
enum class Reduction : std::uint8_t { sum, mean, minimum, maximum };

struct ExpressionNode {
    enum class Kind : std::uint8_t {
        number,
        word,
        name,
        size_of,  // `text` is a type, or a name whose value is one
        operation,
        function,
        draw,
        reduction,
        element,  // of the buffer `text`; the operands are the indices
    };

    Kind kind = Kind::number;
    std::size_t offset = 0;  // into the expression's text
    std::string text;        // the token at `offset`; a word without its quotes
    std::vector<ExpressionNode> operands;

    Real number;
    Operator op = Operator::add;
    const MathFunction* function = nullptr;
    Distribution distribution = Distribution::uniform;
    std::uint32_t draw_number = 0;  // counts the expression's draws from 0
    Reduction reduction = Reduction::sum;

    std::size_t height = 1;
    std::size_t node_count = 1;
};

/// Calls `visit` on every node, left to right, parents first.
template <typename Visit>
void for_each_node(const ExpressionNode& node, const Visit& visit) {
    visit(node);
    for (const ExpressionNode& operand : node.operands) for_each_node(operand, visit);
}

}  // namespace flagsweep

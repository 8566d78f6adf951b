#include "expr/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace flagsweep {
namespace {

template <typename Meaning>
struct Callable {
    std::string_view name;
    Meaning meaning;
    std::size_t arity;
};

constexpr std::array<Callable<Operator>, 7> called_operators{{
    {"ceil_div", Operator::ceil_divide, 2},
    {"xor", Operator::bit_xor, 2},
    {"where", Operator::choose, 3},
    {"fmin", Operator::minimum, 2},
    {"fminf", Operator::minimum, 2},
    {"fmax", Operator::maximum, 2},
    {"fmaxf", Operator::maximum, 2},
}};

constexpr std::array<Callable<Distribution>, 4> called_distributions{{
    {"uniform", Distribution::uniform, 2},
    {"normal", Distribution::normal, 2},
    {"log_uniform", Distribution::log_uniform, 2},
    {"special", Distribution::special, 0},
}};

}  // namespace

std::vector<std::string> callable_names() {
    std::vector<std::string> names{"min", "max", "sum", "mean", "clamp", "sizeof"};
    for (const auto& callable : called_operators) names.emplace_back(callable.name);
    for (const auto& callable : called_distributions) names.emplace_back(callable.name);
    for (const auto& function : math_functions()) names.emplace_back(function.name);
    return names;
}

InputError NodeBuilder::too_deep(std::size_t offset) const {
    return source_.error_at(offset,
                            fmt::format("the expression is more than {} levels deep", max_expression_depth));
}

ExpressionNode NodeBuilder::node(ExpressionNode::Kind kind, const ExpressionToken& token,
                                 Operands operands) const {
    ExpressionNode made{kind, token.offset, std::string(token.text), std::move(operands), token.number};
    for (const ExpressionNode& operand : made.operands) {
        made.height = std::max(made.height, operand.height + 1);
        made.node_count += operand.node_count;
    }
    if (made.height > max_expression_depth) throw too_deep(token.offset);
    if (made.node_count > max_expression_nodes)
        throw source_.error_at(token.offset,
                               fmt::format("the expression has more than {} terms", max_expression_nodes));
    return made;
}

ExpressionNode NodeBuilder::operation(Operator op, const ExpressionToken& token, Operands operands) const {
    ExpressionNode made = node(ExpressionNode::Kind::operation, token, std::move(operands));
    made.op = op;
    return made;
}

ExpressionNode NodeBuilder::function(const MathFunction& function, const ExpressionToken& token,
                                     Operands operands) const {
    require_arity(token, operands, function.arity);
    ExpressionNode made = node(ExpressionNode::Kind::function, token, std::move(operands));
    made.function = &function;
    return made;
}

void NodeBuilder::require_arity(const ExpressionToken& name, const Operands& arguments,
                                std::size_t arity) const {
    if (arguments.size() == arity) return;
    throw source_.error_at(name.offset, fmt::format("'{}' takes {}, got {}", name.text,
                                                    count_of(arity, "argument"), arguments.size()));
}

ExpressionNode NodeBuilder::reduction(Reduction reduction, const ExpressionToken& name,
                                      Operands arguments) const {
    require_arity(name, arguments, 1);
    ExpressionNode made = node(ExpressionNode::Kind::reduction, name, std::move(arguments));
    made.reduction = reduction;
    return made;
}

ExpressionNode NodeBuilder::extreme(const ExpressionToken& name, Operands arguments) const {
    const bool is_min = name.text == "min";
    if (arguments.empty()) require_arity(name, arguments, 2);
    if (arguments.size() == 1)
        return reduction(is_min ? Reduction::minimum : Reduction::maximum, name, std::move(arguments));
    ExpressionNode result = std::move(arguments.front());
    for (std::size_t k = 1; k < arguments.size(); ++k)
        result = operation(is_min ? Operator::minimum : Operator::maximum, name,
                           list(std::move(result), std::move(arguments[k])));
    return result;
}

ExpressionNode NodeBuilder::call(const ExpressionToken& name, Operands arguments) {
    if (const MathFunction* found = find_math_function(name.text))
        return function(*found, name, std::move(arguments));
    if (name.text == "min" || name.text == "max") return extreme(name, std::move(arguments));
    if (name.text == "sum" || name.text == "mean")
        return reduction(name.text == "sum" ? Reduction::sum : Reduction::mean, name, std::move(arguments));
    if (name.text == "clamp") {
        require_arity(name, arguments, 3);
        auto raised =
            operation(Operator::maximum, name, list(std::move(arguments[0]), std::move(arguments[1])));
        return operation(Operator::minimum, name, list(std::move(raised), std::move(arguments[2])));
    }
    for (const auto& callable : called_operators) {
        if (callable.name != name.text) continue;
        require_arity(name, arguments, callable.arity);
        return operation(callable.meaning, name, std::move(arguments));
    }
    for (const auto& callable : called_distributions) {
        if (callable.name != name.text) continue;
        require_arity(name, arguments, callable.arity);
        ExpressionNode draw = node(ExpressionNode::Kind::draw, name, std::move(arguments));
        draw.distribution = callable.meaning;
        draw.draw_number = draws_++;
        return draw;
    }
    throw source_.error_at(name.offset, fmt::format("unknown function '{}'{}", name.text,
                                                    spelling_hint(name.text, callable_names())));
}

}  // namespace flagsweep

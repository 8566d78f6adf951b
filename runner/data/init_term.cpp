#include "data/init_term.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "data/elements.hpp"
#include "expr/scalar.hpp"

namespace flagsweep {
namespace {

bool is_constant_term(const InitTerm& term) { return term.kind == InitTerm::Kind::constant; }

bool has_constant_bounds(const InitTerm& term) {
    return term.kind == InitTerm::Kind::draw && !term.operands.empty() &&
           std::all_of(term.operands.begin(), term.operands.end(), is_constant_term);
}

void check_bounds(const Expression& init, const InitTerm& draw) {
    const double a = draw.operands[0].rounded_constant;
    const double b = draw.operands[1].rounded_constant;
    const auto require = [&](bool holds, std::string_view need) {
        if (!holds)
            throw init.error_at(draw.node->offset,
                                fmt::format("{}({}, {}) needs {}", draw.node->text, a, b, need));
    };
    require(std::isfinite(a) && std::isfinite(b), "finite arguments");
    if (draw.node->distribution == Distribution::normal)
        return require(b >= 0, "a standard deviation of 0 or more");
    require(a <= b, "its lower bound first");
    if (draw.node->distribution == Distribution::log_uniform) require(a > 0, "bounds above 0");
}

InitTerm fold_constants(const Expression& init, const ScalarEvaluator& scalars, const ExpressionNode& node) {
    InitTerm term{InitTerm::Kind::constant, &node};
    switch (scalars.is_scalar(node) ? ExpressionNode::Kind::number : node.kind) {
        case ExpressionNode::Kind::name: term.kind = InitTerm::Kind::index; break;
        case ExpressionNode::Kind::operation: term.kind = InitTerm::Kind::operation; break;
        case ExpressionNode::Kind::function: term.kind = InitTerm::Kind::function; break;
        case ExpressionNode::Kind::draw: term.kind = InitTerm::Kind::draw; break;
        default:
            term.constant = scalars.number(node);  // which refuses reductions and indexing
            term.rounded_constant = term.constant.to_double();
            return term;
    }
    for (const ExpressionNode& operand : node.operands)
        term.operands.push_back(fold_constants(init, scalars, operand));
    if (has_constant_bounds(term)) check_bounds(init, term);
    if (term.kind != InitTerm::Kind::operation) return term;
    if (is_integer_division(node.op) && is_constant_term(term.operands[1]) &&
        term.operands[1].constant.is_zero())
        throw init.error_at(node.offset, "division by zero");
    if (node.op == Operator::choose && is_constant_term(term.operands[0]))
        return std::move(term.operands[term.operands[0].constant.is_zero() ? 2 : 1]);
    return term;
}

void require_fit(const Expression& init, const InitTerm& term, const Real& value, ElementType type) {
    std::array<std::byte, 8> unused{};
    if (store_element(type, value, unused.data())) return;
    throw init.error_at(term.node->offset, fmt::format("{} {}", to_string(Value(value.to_extended())),
                                                       misfit_cause(type, value.to_extended())));
}

void check_draw_fits(const Expression& init, const InitTerm& draw, ElementType type) {
    const InitTerm& low = draw.operands[0];
    const InitTerm& high = draw.operands[1];
    if (traits(type).is_float) {
        require_fit(init, low, low.constant, type);
        return require_fit(init, high, high.constant, type);
    }
    require_fit(init, low, floor(low.constant), type);
    if (high.constant > low.constant) require_fit(init, high, -floor(-high.constant) - Real(1.0), type);
    if (low.node->text == "0" && high.node->text == "1")
        throw init.error_at(
            draw.node->offset,
            fmt::format("uniform(0, 1) is always 0 in {}, as it stops short of its upper bound; "
                        "for zeros and ones write uniform(0, 2)",
                        traits(type).name));
}

}  // namespace

InitTerm prepare_init(const Expression& init, const Scope& scope, ElementType type) {
    InitTerm root = fold_constants(init, ScalarEvaluator(init, scope, {"i"}), init.root());
    if (is_constant_term(root)) require_fit(init, root, root.constant, type);
    if (has_constant_bounds(root) && root.node->distribution != Distribution::normal)
        check_draw_fits(init, root, type);
    return root;
}

}  // namespace flagsweep

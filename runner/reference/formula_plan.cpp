#include "reference/formula_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "data/shape_fit.hpp"
#include "expr/scalar.hpp"

namespace flagsweep {
namespace {

std::optional<Shape> broadcast_shapes(Shape a, Shape b) {
    if (a.size() < b.size()) std::swap(a, b);
    b.insert(b.begin(), a.size() - b.size(), 1);
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) return std::nullopt;
        a[axis] = std::max(a[axis], b[axis]);
    }
    return a;
}

std::vector<std::string> names_of(const std::map<std::string, Shape>& buffers) {
    std::vector<std::string> names;
    names.reserve(buffers.size());
    for (const auto& [name, shape] : buffers) names.push_back(name);
    return names;
}

std::vector<std::string> with_index(std::vector<std::string> names) {
    names.emplace_back("i");
    return names;
}

/// What becomes of the reduced axis in a reduction that is inside no other.
enum class OuterReductions : std::uint8_t { keep_axis, drop_axis };

class FormulaPlanner {
public:
    FormulaPlanner(const Formula& formula, const std::map<std::string, Shape>& buffers, OuterReductions outer)
        : formula_(formula),
          buffers_(buffers),
          scalars_(formula.expression, formula.scope, with_index(names_of(buffers)), ScopeNumbers::exact),
          outer_(outer) {}

    FormulaPlan plan() && {
        plan_.root = add(formula_.expression.root(), {});
        const Shape& shape = plan_.terms[plan_.root].shape;
        const Shape& output = formula_.output_shape;
        if (broadcast_shapes(shape, output) != output && !shapes_fit(shape, output))
            throw formula_.expression.error_at(
                0, fmt::format("the formula gives shape {}, but the output has shape {}", to_string(shape),
                               to_string(output)));
        plan_.space = shapes_fit(shape, output) ? shape : output;
        return std::move(plan_);
    }

private:
    using Kind = FormulaTerm::Kind;

    struct Context {
        bool in_reduction = false;
        bool is_conditional = false;
    };

    InputError error(const ExpressionNode& node, const std::string& cause) const {
        return formula_.expression.error_at(node.offset, cause);
    }

    std::size_t add(const ExpressionNode& node, Context context) {
        if (scalars_.is_scalar(node) || node.kind == ExpressionNode::Kind::draw)
            return intern({.node = &node, .constant = scalars_.number(node)});  // which refuses a draw
        switch (node.kind) {
            case ExpressionNode::Kind::name: return add_name(node);
            case ExpressionNode::Kind::element: return add_element(node, context);
            case ExpressionNode::Kind::reduction: return add_reduction(node, context);
            case ExpressionNode::Kind::function: return add_function(node, context);
            default: return add_operation(node, context);
        }
    }

    /// Equal parts become one term, so that they are computed once.
    std::size_t intern(FormulaTerm term) {
        const std::string key =
            fmt::format("{} {} {} {} {}", static_cast<int>(term.kind), term.node->text,
                        static_cast<int>(term.op), fmt::join(term.operands, ","), to_string(term.shape));
        auto& candidates = terms_by_key_[key];
        for (const std::size_t known : candidates) {
            const Real& constant = plan_.terms[known].constant;
            const Real one(1.0);  // 1 / x tells the zeros apart
            if (constant == term.constant && one / constant == one / term.constant) return known;
        }
        candidates.push_back(plan_.terms.size());
        plan_.terms.push_back(std::move(term));
        return candidates.back();
    }

    FormulaTerm elementwise(Kind kind, const ExpressionNode& node, Context context) {
        FormulaTerm term{kind, &node, node.op};
        std::optional<std::size_t> reduced_axes;
        for (const ExpressionNode& operand : node.operands) {
            term.operands.push_back(add(operand, context));
            context.is_conditional |= kind == Kind::operation && node.op >= Operator::logical_and;
            const FormulaTerm& added = plan_.terms[term.operands.back()];
            const auto shape = broadcast_shapes(term.shape, added.shape);
            if (!shape)
                throw error(node, fmt::format("'{}' joins shapes {} and {}, which do not broadcast",
                                              node.text, to_string(term.shape), to_string(added.shape)));
            term.shape = *shape;
            // A single number, such as a one-element buffer, has no say in which axes are gone.
            const bool has_say = added.reduced_axes > 0 || element_count(added.shape) > 1;
            if (has_say)
                reduced_axes = std::min(reduced_axes.value_or(added.reduced_axes), added.reduced_axes);
        }
        term.reduced_axes = reduced_axes.value_or(0);
        return term;
    }

    std::size_t add_name(const ExpressionNode& node) {
        const auto buffer = buffers_.find(node.text);
        if (buffer == buffers_.end())
            return intern({.kind = Kind::index, .node = &node, .shape = formula_.output_shape});
        return intern({.kind = Kind::buffer, .node = &node, .shape = buffer->second});
    }

    std::size_t add_operation(const ExpressionNode& node, Context context) {
        if (node.op == Operator::choose && scalars_.is_scalar(node.operands[0]))
            return add(node.operands[scalars_.number(node.operands[0]).is_zero() ? 2 : 1], context);
        return intern(elementwise(Kind::operation, node, context));
    }

    std::size_t add_function(const ExpressionNode& node, Context context) {
        FormulaTerm term = elementwise(Kind::function, node, context);
        const FormulaTerm& last = plan_.terms[term.operands.back()];
        if (node.function->name == "pow" && last.kind == Kind::constant && last.constant == Real(2.0)) {
            term.kind = Kind::operation;
            term.op = Operator::multiply;
            term.operands[1] = term.operands[0];
        }
        return intern(std::move(term));
    }

    std::size_t add_reduction(const ExpressionNode& node, Context context) {
        const bool drops = !std::exchange(context.in_reduction, true) && outer_ == OuterReductions::drop_axis;
        FormulaTerm term = elementwise(Kind::reduction, node, context);
        if (term.reduced_axes == term.shape.size())
            throw error(node,
                        fmt::format("'{}' of one argument runs over an axis, but this is a single number",
                                    node.text));
        const std::size_t axis = term.shape.size() - ++term.reduced_axes;
        term.run_length = std::exchange(term.shape[axis], 1);
        if (drops) {
            term.shape.resize(axis);
            term.reduced_axes = 0;
        }
        return intern(std::move(term));
    }

    std::size_t add_element(const ExpressionNode& node, Context context) {
        const auto buffer = buffers_.find(node.text);
        if (buffer == buffers_.end())
            throw error(node, fmt::format("'{}' is no buffer that the formula can read{}", node.text,
                                          spelling_hint(node.text, names_of(buffers_))));
        FormulaTerm term = elementwise(Kind::element, node, context);
        term.buffer_shape = node.operands.size() == 1 ? Shape{element_count(buffer->second)} : buffer->second;
        if (term.buffer_shape.size() != node.operands.size())
            throw error(node, fmt::format("'{}' has shape {}: give an index for each axis, or one flat index",
                                          node.text, to_string(buffer->second)));
        if (!context.is_conditional) check_indices_at_the_ends(term);
        return intern(std::move(term));
    }

    /// Finds a slip such as x[i + 1] before anything runs.
    void check_indices_at_the_ends(const FormulaTerm& element) const {
        Scope scope = formula_.scope;
        const ScalarEvaluator at_end(formula_.expression, scope, names_of(buffers_), ScopeNumbers::exact);
        for (const std::size_t i : {std::size_t{0}, element_count(formula_.output_shape) - 1}) {
            scope["i"] = static_cast<long double>(i);
            for (std::size_t axis = 0; axis < element.operands.size(); ++axis) {
                const ExpressionNode& index = element.node->operands[axis];
                if (at_end.is_scalar(index))
                    checked_index(formula_.expression, element, axis, at_end.number(index));
            }
        }
    }

    const Formula& formula_;
    const std::map<std::string, Shape>& buffers_;
    ScalarEvaluator scalars_;
    OuterReductions outer_;
    FormulaPlan plan_;
    std::map<std::string, std::vector<std::size_t>> terms_by_key_;
};

}  // namespace

std::vector<std::size_t> FormulaPlan::terms_under(std::size_t term) const {
    std::vector<bool> is_used(term + 1);
    is_used[term] = true;
    std::vector<std::size_t> used;
    for (std::size_t k = term + 1; k-- > 0;) {
        if (!is_used[k]) continue;
        used.push_back(k);
        if (terms[k].kind == FormulaTerm::Kind::reduction) continue;
        for (const std::size_t operand : terms[k].operands) is_used[operand] = true;
    }
    return {used.rbegin(), used.rend()};
}

FormulaPlan plan_formula(const Formula& formula, const std::map<std::string, Shape>& buffers) {
    try {
        return FormulaPlanner(formula, buffers, OuterReductions::keep_axis).plan();
    } catch (const InputError& with_axis) {
        // In `sum(A * x) + y`, a row's sum must meet y's element, not all of y.
        try {
            return FormulaPlanner(formula, buffers, OuterReductions::drop_axis).plan();
        } catch (const InputError& without_axis) {
            const auto place = [](const InputError& error) {
                return std::pair(error.position().line, error.position().column);
            };
            throw InputError(place(without_axis) > place(with_axis) ? without_axis : with_axis);
        }
    }
}

std::size_t broadcast_position(const Shape& space, const Shape& shape, std::size_t flat) {
    if (shape == space) return flat;
    std::size_t position = 0;
    std::size_t stride = 1;
    for (std::size_t back = 1; back <= std::min(shape.size(), space.size()); ++back) {
        const std::size_t extent = space[space.size() - back];
        if (shape[shape.size() - back] > 1) {
            position += flat % extent * stride;
            stride *= extent;
        }
        flat /= extent;
    }
    return position;
}

std::size_t checked_index(const Expression& expression, const FormulaTerm& element, std::size_t axis,
                          const Real& index) {
    const Real whole = index.is_integer() ? index : snapped(index);
    const double position = whole.to_double();
    const std::size_t extent = element.buffer_shape[axis];
    if (whole.is_integer() && position >= 0 && position < static_cast<double>(extent))
        return static_cast<std::size_t>(position);
    throw expression.error_at(
        element.node->offset,
        fmt::format("an index of '{}' comes to {}, but must be a whole number from 0 to {}",
                    element.node->text, position, extent - 1));
}

}  // namespace flagsweep

#include "expr/scalar.hpp"

#include <fmt/core.h>
#include <mpfr.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <map>

#include "expr/builder.hpp"
#include "model/element_type.hpp"

namespace flagsweep {
namespace {

const std::map<std::string, Real, std::less<>>& named_constants() {
    static const auto table = [] {
        const Real one(1.0);
        return std::map<std::string, Real, std::less<>>{
            {"pi", Real::pi()},
            {"M_PI", Real::pi()},
            {"M_E", find_math_function("exp")->precise(&one)},
            {"inf", Real(HUGE_VAL)},
            {"Inf", Real(HUGE_VAL)},
            {"infinity", Real(HUGE_VAL)},
            {"INFINITY", Real(HUGE_VAL)},
            {"nan", Real(NAN)},
            {"NaN", Real(NAN)},
            {"NAN", Real(NAN)},
            {"true", one},
            {"True", one},
            {"false", Real()},
            {"False", Real()},
            {"FLT_MAX", Real(FLT_MAX)},
            {"FLT_MIN", Real(FLT_MIN)},
            {"FLT_EPSILON", Real(FLT_EPSILON)},
            {"DBL_MAX", Real(DBL_MAX)},
            {"DBL_MIN", Real(DBL_MIN)},
            {"DBL_EPSILON", Real(DBL_EPSILON)},
        };
    }();
    return table;
}

/// A double that a dozen digits spell was typed so; by chance, one in ten thousand is.
Real as_typed(long double value) {
    const auto narrow = static_cast<double>(value);
    if (!std::isnormal(narrow) || narrow != value || value == std::floor(value)) return Real(value);
    const Real decimal = Real::parse(fmt::format("{:.12g}", narrow));
    return decimal.to_double() == narrow ? decimal : Real(value);
}

Real truth(bool holds) { return Real(holds ? 1.0 : 0.0); }

}  // namespace

const Real* find_constant(std::string_view name) {
    const auto found = named_constants().find(name);
    return found == named_constants().end() ? nullptr : &found->second;
}

Real snapped(const Real& x) {
    const Real nearest = floor(x + Real(0.5));
    return std::fabs(((x - nearest) / nearest).to_double()) < 0x1p-200 ? nearest : x;
}

InputError bits_error(const Expression& expression, const ExpressionNode& node) {
    return expression.error_at(
        node.offset, fmt::format("'{}' takes whole numbers below 2**126, and shifts by 0 to 126", node.text));
}

InputError too_large_error(const Expression& expression, const ExpressionNode& node) {
    return expression.error_at(node.offset,
                               "the value is beyond the range of every type; write inf if that is meant");
}

Real settled(const Real& x) {
    return x.is_integer() && std::fabs(x.to_double()) <= 0x1p64 ? x : Real(x.to_double());
}

ScalarEvaluator::ScalarEvaluator(const Expression& expression, const Scope& scope,
                                 std::vector<std::string> other_names, ScopeNumbers numbers)
    : expression_(expression), scope_(scope), other_names_(std::move(other_names)), numbers_(numbers) {}

bool ScalarEvaluator::is_scalar(const ExpressionNode& node) const {
    using Kind = ExpressionNode::Kind;
    if (node.kind == Kind::draw || node.kind == Kind::reduction || node.kind == Kind::element) return false;
    if (node.kind == Kind::name) return std::count(other_names_.begin(), other_names_.end(), node.text) == 0;
    return std::all_of(node.operands.begin(), node.operands.end(),
                       [&](const ExpressionNode& operand) { return is_scalar(operand); });
}

PreciseValue ScalarEvaluator::value(const ExpressionNode& node) const {
    // Checked apart from computing, so that a slip in a branch not taken is found too.
    for_each_node(node, [&](const ExpressionNode& part) { check(part); });
    mpfr_clear_overflow();
    PreciseValue result = compute(node);
    if (const auto* number = std::get_if<Real>(&result);
        number != nullptr && !number->is_finite() && mpfr_overflow_p() != 0)
        throw too_large_error(expression_, node);
    return result;
}

Real ScalarEvaluator::number(const ExpressionNode& node) const {
    const PreciseValue result = value(node);
    return std::holds_alternative<Real>(result) ? std::get<Real>(result)
                                                : compute_number(node);  // which refuses a word
}

void ScalarEvaluator::check(const ExpressionNode& node) const {
    const auto refuse = [&](std::string_view cause) {
        throw expression_.error_at(node.offset, fmt::format("'{}' {}", node.text, cause));
    };
    switch (node.kind) {
        case ExpressionNode::Kind::draw:
            return refuse("draws random numbers, which only a buffer's 'init' can");
        case ExpressionNode::Kind::reduction:
            return refuse("of one argument runs over a buffer, which only a reference's 'expr' can");
        case ExpressionNode::Kind::element:
            return refuse("is indexed, which only a reference's 'expr' can do");
        case ExpressionNode::Kind::name:
            if (!scope_.contains(node.text) && find_constant(node.text) == nullptr) throw unknown_name(node);
            return;
        default: return;
    }
}

InputError ScalarEvaluator::unknown_name(const ExpressionNode& node) const {
    std::vector<std::string> known = other_names_;
    bool is_a_word = false;
    for (const auto& [name, value] : scope_) {
        known.push_back(name);
        is_a_word |= value == Value(node.text);
    }
    std::string hint = node.text.size() > 1 ? spelling_hint(node.text, known) : "";
    const std::vector<std::string> callable = callable_names();
    if (is_a_word || parse_value_type(node.text))
        hint = fmt::format("; a word needs quotes: \"'{}'\"", node.text);
    else if (std::count(callable.begin(), callable.end(), node.text) > 0)
        hint = fmt::format("; the function is written {}(...)", node.text);
    if (hint.empty() && !known.empty()) {
        for (const std::string& name : known) hint += (hint.empty() ? "; known here: " : ", ") + name;
    }
    return expression_.error_at(node.offset, fmt::format("unknown name '{}'{}", node.text, hint));
}

PreciseValue ScalarEvaluator::compute(const ExpressionNode& node) const {
    switch (node.kind) {
        case ExpressionNode::Kind::word: return node.text;
        case ExpressionNode::Kind::name: return look_up(node);
        case ExpressionNode::Kind::size_of: return size_of(node);
        case ExpressionNode::Kind::function: return call(node);
        case ExpressionNode::Kind::operation: return operate(node);
        default: return node.number;
    }
}

Real ScalarEvaluator::compute_number(const ExpressionNode& node) const {
    const PreciseValue result = compute(node);
    if (const auto* number = std::get_if<Real>(&result)) return *number;
    const auto& word = std::get<std::string>(result);
    throw expression_.error_at(
        node.offset, node.kind == ExpressionNode::Kind::name
                         ? fmt::format("expected a number, but '{}' is the word '{}'", node.text, word)
                         : fmt::format("expected a number, found the word '{}'", word));
}

PreciseValue ScalarEvaluator::look_up(const ExpressionNode& node) const {
    const auto found = scope_.find(node.text);
    if (found == scope_.end()) return *find_constant(node.text);
    if (const auto* word = std::get_if<std::string>(&found->second)) return *word;
    const long double number = std::get<long double>(found->second);
    return numbers_ == ScopeNumbers::as_typed ? as_typed(number) : Real(number);
}

Real ScalarEvaluator::size_of(const ExpressionNode& node) const {
    const auto found = scope_.find(node.text);
    const std::string name = found == scope_.end() ? node.text : to_string(found->second);
    if (const auto type = parse_value_type(name)) return Real(static_cast<double>(type->bytes()));
    throw expression_.error_at(
        node.offset, fmt::format("'{}' is not a type{}", name, spelling_hint(name, value_type_names())));
}

Real ScalarEvaluator::call(const ExpressionNode& node) const {
    std::array<Real, 3> arguments;
    for (std::size_t k = 0; k < node.operands.size(); ++k) arguments.at(k) = compute_number(node.operands[k]);
    return node.function->precise(arguments.data());
}

Real ScalarEvaluator::compare_equal(const ExpressionNode& node) const {
    std::array<PreciseValue, 2> sides{compute(node.operands[0]), compute(node.operands[1])};
    for (PreciseValue& side : sides)
        if (auto* number = std::get_if<Real>(&side)) *number = settled(*number);
    return truth((sides[0] == sides[1]) == (node.op == Operator::equal));
}

Real ScalarEvaluator::divide_whole(const ExpressionNode& node, const Real& a, const Real& b) const {
    if (b.is_zero()) throw expression_.error_at(node.offset, "division by zero");
    const bool is_inexact = !a.is_integer() || !b.is_integer();
    if (const Real quotient = snapped(a / b); is_inexact && quotient.is_integer() && b.is_finite())
        return node.op == Operator::modulo ? Real() : quotient;
    return apply_operator(node.op, std::array{a, b}.data());
}

PreciseValue ScalarEvaluator::operate(const ExpressionNode& node) const {
    const auto holds = [&](std::size_t k) { return !compute_number(node.operands[k]).is_zero(); };
    switch (node.op) {
        case Operator::choose: return compute(node.operands[holds(0) ? 1 : 2]);
        case Operator::logical_and: return truth(holds(0) && holds(1));
        case Operator::logical_or: return truth(holds(0) || holds(1));
        case Operator::equal:
        case Operator::not_equal: return compare_equal(node);
        default: break;
    }
    std::array<Real, 2> x;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
        x.at(k) = compute_number(node.operands[k]);
        if (is_comparison(node.op)) x.at(k) = settled(x.at(k));
    }
    if (is_integer_division(node.op)) return divide_whole(node, x[0], x[1]);
    const Real result = apply_operator(node.op, x.data());
    if (needs_integers(node.op) && result.is_nan()) throw bits_error(expression_, node);
    return node.op == Operator::negate ? result : snapped(result);
}

}  // namespace flagsweep

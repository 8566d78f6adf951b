#include "expr/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "expr/node.hpp"
#include "expr/scalar.hpp"
#include "model/element_type.hpp"

namespace flagsweep {
namespace {

bool is_lookup(const ExpressionNode& node) {
    using Kind = ExpressionNode::Kind;
    return node.kind == Kind::name || node.kind == Kind::element || node.kind == Kind::size_of;
}

bool is_built_in(const ExpressionNode& node) {
    if (node.kind == ExpressionNode::Kind::size_of) return parse_value_type(node.text).has_value();
    return node.kind == ExpressionNode::Kind::name && find_constant(node.text) != nullptr;
}

}  // namespace

std::string to_string(const Value& value) {
    if (const auto* word = std::get_if<std::string>(&value)) return *word;
    const long double number = std::get<long double>(value);
    if (std::isnan(number)) return "nan";
    if (number != std::floor(number) || std::fabs(number) >= 0x1p64L)
        return fmt::format("{}", static_cast<double>(number));
    return fmt::format("{}{}", std::signbit(number) ? "-" : "",
                       static_cast<std::uint64_t>(std::fabs(number)));
}

InputError Expression::error_at(std::size_t offset, const std::string& cause) const {
    SourcePosition at = position();
    for (const char c : std::string_view(text()).substr(0, offset)) {
        if (at.column == 0) break;
        if (c == '\n') {
            ++at.line;
            at.column = 1;
        } else if ((c & 0xc0) != 0x80) {  // columns count characters, not UTF-8 bytes
            ++at.column;
        }
    }
    return {at, cause};
}

std::vector<std::string> Expression::names() const {
    std::vector<std::string> found;
    for_each_node(root(), [&](const ExpressionNode& node) {
        if (is_lookup(node) && !is_built_in(node) && std::count(found.begin(), found.end(), node.text) == 0)
            found.push_back(node.text);
    });
    return found;
}

bool Expression::reads(std::string_view name) const {
    bool found = false;
    for_each_node(root(), [&](const ExpressionNode& node) { found |= is_lookup(node) && node.text == name; });
    return found;
}

Value Expression::evaluate(const Scope& scope) const {
    const PreciseValue value = ScalarEvaluator(*this, scope).value(root());
    if (const auto* word = std::get_if<std::string>(&value)) return *word;
    const Real number = settled(std::get<Real>(value));
    if (!number.is_finite() && std::get<Real>(value).is_finite()) throw too_large_error(*this, root());
    return std::fabs(number.to_double()) <= 0x1p64 ? number.to_extended() : number.to_double();
}

}  // namespace flagsweep

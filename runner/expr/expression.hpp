#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/errors.hpp"

namespace flagsweep {

/// A number (wide enough for every 64-bit integer) or a word such as `float`.
using Value = std::variant<long double, std::string>;

/// Params, defines and scalar arguments by name.
using Scope = std::map<std::string, Value, std::less<>>;

/// Whole numbers without a point or exponent, others in the shortest digits that round-trip a double.
std::string to_string(const Value& value);

struct ExpressionNode;

/// A parsed expression of the one language that sizes, conditions, inputs and formulas share.
class Expression {
public:
    /// `position` is that of the text's first character. Throws InputError at the offending column.
    static Expression parse(std::string_view text, const SourcePosition& position);

    const std::string& text() const { return parsed_->text; }
    const SourcePosition& position() const { return parsed_->position; }
    const ExpressionNode& root() const { return *parsed_->root; }

    /// The error to throw for the character at `offset` of the text.
    InputError error_at(std::size_t offset, const std::string& cause) const;

    /// The names that it reads, functions and constants such as `pi` aside, each once.
    std::vector<std::string> names() const;

    /// Whether it reads `name` from a scope that has it, even a name that is otherwise a constant.
    bool reads(std::string_view name) const;

    /// A single value: a size, a condition (0 or 1) or a scalar. Throws InputError for an unknown name,
    /// a random draw, a reduction, or arithmetic on a word.
    Value evaluate(const Scope& scope) const;

private:
    struct Parsed {
        std::string text;
        SourcePosition position;
        std::shared_ptr<const ExpressionNode> root;
    };

    std::shared_ptr<const Parsed> parsed_;  // shared, since every case has copies
};

}  // namespace flagsweep

#include "cases/toml/config/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace flagsweep {
namespace {

SourcePosition position_of(const toml::source_region& region) {
    return {region.path ? *region.path : "", static_cast<int>(region.begin.line),
            static_cast<int>(region.begin.column)};
}

std::string_view kind_of(const toml::node& node) {
    if (node.is_string()) return "a string";
    if (node.is_number()) return "a number";
    if (node.is_boolean()) return "a boolean";
    if (node.is_array()) return "a list";
    return node.is_table() ? "a table" : "a date or time";
}

}  // namespace

SourcePosition Field::position() const { return position_of(node_->source()); }

void Field::refuse(const std::string& complaint) const {
    throw InputError(position(), fmt::format("'{}' {}", key_.value, complaint));
}

void Field::refuse_type(std::string_view wanted) const {
    refuse(fmt::format("must be {}, not {}", wanted, kind_of(*node_)));
}

Text Field::text() const {
    if (!node_->is_string()) refuse_type("a string");
    const std::string& value = node_->as_string()->get();
    if (value.find('\0') != std::string::npos) refuse("holds a NUL character");
    return {value, position()};
}

Text Field::spelling() const {
    if (node_->is_string()) return text();
    if (const auto* integer = node_->as_integer()) return {std::to_string(integer->get()), position()};
    if (const auto* truth = node_->as_boolean()) return {truth->get() ? "true" : "false", position()};
    if (!node_->is_floating_point()) refuse_type("a number, a word or a boolean");
    // The shortest digits that round-trip are the user's own, so a narrower type is rounded to only once.
    std::string digits = fmt::format("{}", node_->as_floating_point()->get());
    if (digits.find_first_not_of("-0123456789") == std::string::npos) digits += ".0";
    return {digits, position()};
}

Expression Field::expression() const {
    if (node_->is_boolean()) return Expression::parse(boolean() ? "1" : "0", position());
    if (!node_->is_string() && !node_->is_number()) refuse_type("a number or an expression in quotes");
    Text source = spelling();
    if (node_->is_string()) ++source.position.column;  // past the quote
    return Expression::parse(source.value, source.position);
}

bool Field::boolean() const {
    if (!node_->is_boolean()) refuse_type("true or false");
    return node_->as_boolean()->get();
}

long double Field::constant() const {
    if (node_->is_boolean()) refuse_type("a number");
    const Value value = expression().evaluate({});
    if (!std::holds_alternative<long double>(value)) refuse_type("a number");
    return std::get<long double>(value);
}

long double Field::whole_number(long double least, long double most) const {
    const long double value = constant();
    if (value != std::floor(value) || value < least || value > most)
        refuse(fmt::format("must be a whole number from {} to {}, not {}", to_string(least), to_string(most),
                           to_string(value)));
    return value;
}

std::size_t Field::choice(const std::vector<std::string>& choices) const {
    const std::string word = text().value;
    const auto found = std::find(choices.begin(), choices.end(), word);
    if (found == choices.end())
        refuse(fmt::format("must be one of {}, not '{}'{}", fmt::join(choices, ", "), word,
                           spelling_hint(word, choices)));
    return found - choices.begin();
}

Table Field::table() const {
    if (!node_->is_table()) refuse_type("a table");
    return {*node_->as_table(), position().line > 0 ? position() : key_.position};
}

std::vector<Field> Field::items() const {
    if (!is_list()) return {*this};
    std::vector<Field> items;
    for (const toml::node& item : *node_->as_array()) items.emplace_back(item, key_);
    return items;
}

std::vector<Field> Field::nonempty_items() const {
    auto all = items();
    if (all.empty()) refuse("must not be an empty list");
    return all;
}

void Field::require_at_most(std::size_t most, std::string_view what) const {
    const std::size_t count = is_list()    ? node_->as_array()->size()
                              : is_table() ? node_->as_table()->size()
                                           : 1;
    if (count > most) refuse(fmt::format("has {} {}, and may have at most {}", count, what, most));
}

std::vector<Text> Field::texts() const {
    std::vector<Text> texts;
    for (const Field& item : items()) texts.push_back(item.text());
    return texts;
}

std::vector<Expression> Field::expressions() const {
    std::vector<Expression> expressions;
    for (const Field& item : nonempty_items()) expressions.push_back(item.expression());
    return expressions;
}

Table::Table(const toml::table& table, SourcePosition position) : position_(std::move(position)) {
    for (const auto& [key, node] : table)
        fields_.emplace_back(node, Text{std::string(key.str()), position_of(key.source())});
    std::sort(fields_.begin(), fields_.end(), [](const Field& a, const Field& b) {
        return std::tie(a.key().position.line, a.key().position.column) <
               std::tie(b.key().position.line, b.key().position.column);
    });
}

void Table::allow_only(const std::vector<std::string>& keys, std::string_view what) const {
    for (const Field& field : fields_) {
        const Text& key = field.key();
        if (std::find(keys.begin(), keys.end(), key.value) != keys.end()) continue;
        std::string hint = spelling_hint(key.value, keys);
        if (hint.empty()) hint = fmt::format("; it takes {}", fmt::join(keys, ", "));
        throw InputError(key.position, fmt::format("unknown key '{}' in {}{}", key.value, what, hint));
    }
}

void Table::forbid(const std::vector<std::string>& keys, const std::string& complaint) const {
    for (const std::string& key : keys) {
        if (const auto field = find(key))
            throw InputError(field->key().position, fmt::format("'{}' {}", key, complaint));
    }
}

std::optional<Field> Table::find(std::string_view key) const {
    const auto found = std::find_if(fields_.begin(), fields_.end(),
                                    [&](const Field& field) { return field.key().value == key; });
    return found == fields_.end() ? std::nullopt : std::optional(*found);
}

Field Table::require(std::string_view key, std::string_view what) const {
    auto field = find(key);
    if (!field) throw InputError(position_, fmt::format("{} needs '{}'", what, key));
    return *field;
}

std::optional<Expression> Table::optional_expression(std::string_view key) const {
    const auto field = find(key);
    return field ? std::optional(field->expression()) : std::nullopt;
}

}  // namespace flagsweep

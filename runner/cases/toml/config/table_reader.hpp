#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"

namespace flagsweep {

class Table;

/// A TOML value that knows its key, so that a wrong type can be explained.
class Field {
public:
    Field(const toml::node& node, Text key) : node_(&node), key_(std::move(key)) {}

    const Text& key() const { return key_; }
    SourcePosition position() const;
    bool is_list() const { return node_->is_array(); }
    bool is_text() const { return node_->is_string(); }
    bool is_table() const { return node_->is_table(); }

    Text text() const;
    /// A string, number or boolean, as C would spell it.
    Text spelling() const;
    Expression expression() const;
    bool boolean() const;
    /// An expression that names no param.
    long double constant() const;
    long double whole_number(long double least, long double most) const;
    /// The index of this string among `choices`.
    std::size_t choice(const std::vector<std::string>& choices) const;
    Table table() const;

    /// The items of a list, or this value alone.
    std::vector<Field> items() const;
    std::vector<Field> nonempty_items() const;
    /// Throws if the list or table has more than `most` of `what`.
    void require_at_most(std::size_t most, std::string_view what) const;
    std::vector<Text> texts() const;
    std::vector<Expression> expressions() const;

    /// Throws "'key' `complaint`" at this value.
    [[noreturn]] void refuse(const std::string& complaint) const;

private:
    [[noreturn]] void refuse_type(std::string_view wanted) const;

    const toml::node* node_;
    Text key_;
};

class Table {
public:
    Table(const toml::table& table, SourcePosition position);

    const SourcePosition& position() const { return position_; }
    /// In the order in which they were written.
    const std::vector<Field>& fields() const { return fields_; }

    /// Refuses any other key. `what` names the table: "a kernel".
    void allow_only(const std::vector<std::string>& keys, std::string_view what) const;
    /// Refuses the first of `keys` that is present.
    void forbid(const std::vector<std::string>& keys, const std::string& complaint) const;

    std::optional<Field> find(std::string_view key) const;
    Field require(std::string_view key, std::string_view what) const;
    std::optional<Expression> optional_expression(std::string_view key) const;

private:
    SourcePosition position_;
    std::vector<Field> fields_;
};

}  // namespace flagsweep

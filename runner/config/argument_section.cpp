#include <fmt/core.h>

#include <set>

#include "config/sections.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_arguments = 4096;
constexpr std::size_t most_dimensions = 64;

const std::vector<std::string> buffer_keys{"shape",  "role", "init",   "values",   "file",
                                           "layout", "ld",   "symbol", "tolerance"};

/// Flattens nested lists, whose lengths give the shape.
void read_values(const Field& field, std::size_t depth, Argument& buffer) {
    auto& shape = buffer.values_shape;
    if (field.is_list() && depth == shape.size() && buffer.values.empty())
        shape.push_back(field.nonempty_items().size());
    const bool fits = field.is_list() ? depth < shape.size() && field.items().size() == shape[depth]
                                      : depth == shape.size();
    if (!fits) field.refuse("has rows of different lengths");
    if (!field.is_list()) return buffer.values.push_back(field.expression());
    for (const Field& item : field.items()) read_values(item, depth + 1, buffer);
}

void read_contents(const Table& table, Argument& buffer) {
    if (!is_input(buffer.role))
        return table.forbid({"init", "values", "file"},
                            "is for buffers that the kernel reads: use role = \"inout\"");
    if (const auto init = table.find("init")) {
        table.forbid({"values", "file"}, "cannot stand beside 'init'");
        buffer.init = init->expressions();
    } else if (const auto values = table.find("values")) {
        table.forbid({"file"}, "cannot stand beside 'values'");
        read_values(*values, 0, buffer);
    } else if (const auto file = table.find("file")) {
        buffer.file = file->text();
    } else {
        throw InputError(table.position(),
                         fmt::format("'{}' needs 'value' (a scalar), 'init', 'values' or 'file' (an "
                                     "input), or role = \"out\"",
                                     buffer.name.value));
    }
}

void read_buffer(const Table& table, Argument& buffer) {
    if (const auto field = table.find("role"))
        buffer.role = static_cast<Role>(field->choice({"in", "out", "inout", "scratch"}));
    read_contents(table, buffer);
    if (const auto field = table.find("shape")) field->require_at_most(most_dimensions, "dimensions");
    if (table.find("shape") || (buffer.values.empty() && !buffer.file))
        buffer.shape =
            table.require("shape", fmt::format("the buffer '{}'", buffer.name.value)).expressions();
    if (const auto field = table.find("layout")) buffer.column_major = field->choice({"row", "col"}) == 1;
    buffer.leading_dimension = table.optional_expression("ld");
    if (const auto field = table.find("symbol")) buffer.symbol = field->text().value;
    if (!is_output(buffer.role))
        table.forbid({"tolerance"}, "is for outputs: use role = \"out\" or \"inout\"");
    if (const auto field = table.find("tolerance")) buffer.tolerance = read_tolerance(field->table());
}

Argument read_argument(const Table& table) {
    std::vector<std::string> keys{"name", "type", "value", "fields"};
    keys.insert(keys.end(), buffer_keys.begin(), buffer_keys.end());
    table.allow_only(keys, "an argument");
    Argument argument{.name = table.require("name", "an argument").text()};
    if (argument.name.value.empty()) throw InputError(argument.name.position, "'name' must not be empty");
    if (const auto fields = table.find("fields")) {
        table.forbid(buffer_keys, "is for buffers, and 'fields' makes this a struct");
        table.forbid({"type", "value"}, "cannot stand beside 'fields'");
        argument.fields = read_arguments(*fields);
        return argument;
    }
    argument.type = table.require("type", fmt::format("the argument '{}'", argument.name.value)).text();
    if (const auto value = table.find("value")) {
        table.forbid(buffer_keys,
                     "is for buffers, and 'value' makes this a scalar; a buffer takes 'values' or 'init'");
        argument.value = value->expressions();
    } else {
        read_buffer(table, argument);
    }
    return argument;
}

std::size_t count_with_fields(const std::vector<Argument>& arguments) {
    std::size_t count = arguments.size();
    for (const Argument& argument : arguments) count += count_with_fields(argument.fields);
    return count;
}

}  // namespace

std::vector<Argument> read_arguments(const Field& list) {
    std::vector<Argument> arguments;
    std::set<std::string> names;
    for (const Field& item : list.nonempty_items()) {
        const Text& name = arguments.emplace_back(read_argument(item.table())).name;
        if (!names.insert(name.value).second)
            throw InputError(name.position, fmt::format("two arguments are named '{}'", name.value));
    }
    if (const std::size_t count = count_with_fields(arguments); count > most_arguments)
        list.refuse(
            fmt::format("has {} arguments and fields, and may have at most {}", count, most_arguments));
    return arguments;
}

}  // namespace flagsweep

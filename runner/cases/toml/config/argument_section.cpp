#include <fmt/core.h>

#include <set>

#include "cases/toml/config/sections.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_arguments = 4096;
constexpr std::size_t most_dimensions = 64;

const std::vector<std::string> buffer_keys{"shape", "role",   "init",      "values", "file",     "layout",
                                           "ld",    "symbol", "tolerance", "source", "pointers", "recorded"};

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

bool has_contents(const Table& table) {
    return table.find("init") || table.find("values") || table.find("file");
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

void read_shape(const Table& table, Argument& buffer) {
    if (const auto field = table.find("shape")) {
        field->require_at_most(most_dimensions, "dimensions");
        buffer.shape = field->expressions();
    }
    if (!is_output(buffer.role))
        table.forbid({"tolerance"}, "is for outputs: use role = \"out\" or \"inout\"");
    if (const auto field = table.find("tolerance")) buffer.tolerance = read_tolerance(field->table());
}

void read_range(const Table& table, Argument& argument) {
    const auto field = table.find("range");
    if (!field) return;
    if (!is_input(argument.role)) field->refuse("is for inputs, which a search varies");
    argument.range = field->expressions();
    if (argument.range.size() != 2) field->refuse("takes two numbers: [low, high]");
}

void read_members(const Field& list, bool need_contents, Argument& array) {
    for (const Field& item : list.nonempty_items()) {
        const Table table = item.table();
        table.forbid({"fields"},
                     "cannot be nested in an array of structs; list the inner ones, as 'position.x'");
        table.allow_only({"name", "type", "shape", "at", "init", "values", "file", "tolerance", "range"},
                         "a field of an array");
        Argument member{.name = table.require("name", "a field").text(),
                        .type = table.require("type", "a field").text(),
                        .role = array.role};
        member.name.value = array.name.value + '.' + member.name.value;
        member.at = table.optional_expression("at");
        read_shape(table, member);
        read_range(table, member);
        if (need_contents)
            read_contents(table, member);
        else
            table.forbid({"init", "values", "file"},
                         "is for an input whose array has no contents of its own");
        array.members.push_back(std::move(member));
    }
}

void read_buffer(const Table& table, Argument& buffer) {
    if (const auto field = table.find("role"))
        buffer.role = static_cast<Role>(field->choice({"in", "out", "inout", "scratch"}));
    const auto members = table.find("fields");
    if (members) table.forbid({"layout", "ld", "values"}, "is not for an array of structs");
    if (buffer.points_to)
        table.forbid({"init", "values", "file", "layout", "ld", "symbol", "source", "pointers", "recorded"},
                     "belongs to the buffer that 'points_to' names");
    else if (!members || has_contents(table))
        read_contents(table, buffer);
    if (members)
        read_members(*members, is_input(buffer.role) && !buffer.points_to && !has_contents(table), buffer);
    read_shape(table, buffer);
    read_range(table, buffer);
    if (buffer.values.empty() && !buffer.file)
        table.require("shape", fmt::format("the buffer '{}'", buffer.name.value));
    if (const auto field = table.find("layout")) buffer.column_major = field->choice({"row", "col"}) == 1;
    buffer.leading_dimension = table.optional_expression("ld");
    if (const auto field = table.find("symbol")) buffer.symbol = field->text().value;
    if (buffer.symbol.empty()) table.forbid({"source"}, "says which file has a 'symbol'");
    if (const auto field = table.find("source")) buffer.source = field->text();
    if (const auto field = table.find("recorded")) buffer.recorded = field->text();
    if (!is_input(buffer.role)) table.forbid({"pointers"}, "is for buffers that the kernel reads");
    for (const Field& item :
         table.find("pointers") ? table.find("pointers")->items() : std::vector<Field>{}) {
        const Table pointer = item.table();
        table.forbid({"layout", "ld"}, "cannot stand beside 'pointers'");
        pointer.allow_only({"at", "to", "offset"}, "a pointer");
        buffer.pointers.push_back({pointer.require("at", "a pointer").expression(),
                                   pointer.require("to", "a pointer").text(),
                                   pointer.optional_expression("offset")});
    }
}

Argument read_argument(const Table& table) {
    std::vector<std::string> keys{"name", "type",      "value",  "fields", "at",
                                  "size", "points_to", "offset", "range"};
    keys.insert(keys.end(), buffer_keys.begin(), buffer_keys.end());
    table.allow_only(keys, "an argument");
    Argument argument{.name = table.require("name", "an argument").text()};
    if (argument.name.value.empty()) throw InputError(argument.name.position, "'name' must not be empty");
    argument.at = table.optional_expression("at");
    argument.size = table.optional_expression("size");
    argument.offset = table.optional_expression("offset");
    if (const auto field = table.find("points_to")) argument.points_to = field->text();
    if (!argument.points_to) table.forbid({"offset"}, "goes with 'points_to'");
    if (!table.find("fields")) table.forbid({"size"}, "is for structs; a buffer has 'shape'");
    const auto value = table.find("value");
    if (const auto fields = table.find("fields")) {
        table.forbid({"type", "value"}, "cannot stand beside 'fields'");
        if (table.find("shape") || table.find("file") || argument.points_to) {
            read_buffer(table, argument);
            return argument;
        }
        table.forbid(buffer_keys, "is for buffers; with a 'shape', 'fields' makes an array of structs");
        table.forbid({"range"}, "belongs to a field of the struct");
        argument.fields = read_arguments(*fields);
        return argument;
    }
    if (value) table.forbid({"points_to"}, "cannot stand beside 'value'");
    if (value)
        table.forbid(buffer_keys,
                     "is for buffers, and 'value' makes this a scalar; a buffer takes 'values' or 'init'");
    if (value) argument.value = value->expressions();
    argument.is_null = argument.value.size() == 1 && argument.value.front().text() == "null";
    if (argument.is_null) argument.value.clear();
    if (argument.is_null || (argument.points_to && !table.find("shape"))) {
        table.forbid(buffer_keys, "is for buffers; with a 'type' and a 'shape', a pointer can be an output");
        table.forbid({"range"},
                     "is for scalars and buffers; a pointer needs a 'type' and a 'shape' to have one");
        return argument;
    }
    argument.type = table.require("type", fmt::format("the argument '{}'", argument.name.value)).text();
    if (value)
        read_range(table, argument);
    else
        read_buffer(table, argument);
    return argument;
}

std::size_t count_with_fields(const std::vector<Argument>& arguments) {
    std::size_t count = arguments.size();
    for (const Argument& argument : arguments)
        count += count_with_fields(argument.fields) + argument.members.size();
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

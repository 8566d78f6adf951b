#include <fmt/format.h>

#include <algorithm>

#include "cases/toml/plan/contents.hpp"
#include "cases/toml/plan/open_case.hpp"
#include "cases/toml/plan/struct_arrays.hpp"

namespace flagsweep {
namespace {

void plan_padding(const Argument& argument, const ValueType& type, const Scope& scope, Buffer& buffer) {
    if (!argument.leading_dimension) return;
    if (buffer.shape.size() < (type.lanes > 1 ? 3U : 2U))
        throw InputError(argument.leading_dimension->position(),
                         "'ld' needs a shape of two or more dimensions");
    const std::size_t line = line_length(buffer.shape, buffer.layout);
    const std::size_t padded =
        whole_number_of(*argument.leading_dimension, scope, fmt::format("'ld' of '{}'", argument.name.value),
                        line, UINT64_MAX);
    require_possible_size(argument, buffer.shape, type.element,
                          static_cast<double>(padded) / static_cast<double>(line));
    buffer.layout.leading_dimension = padded;
}

/// Gives its views, from its start. An argument that points into another buffer gets no contents.
std::vector<DeclaredView> plan_buffer(const CaseSource& source, const Argument& argument, Buffer& buffer) {
    buffer = {.name = argument.name.value,
              .line = argument.name.position.line,
              .column = argument.name.position.column,
              .role = argument.role};
    if (!argument.members.empty()) return plan_struct_array(source, argument, buffer);
    const ValueType type = type_of(argument, source.scope);
    buffer.type = type.element;
    buffer.shape = declared_shape(argument, type, source.scope);
    buffer.layout = {.column_major = argument.column_major, .lanes = type.lanes};
    plan_contents(source, argument, buffer);
    plan_padding(argument, type, source.scope, buffer);
    return {{{.name = buffer.name, .type = buffer.type, .shape = buffer.shape}, &argument}};
}

void add_views(CaseSource& source, const Argument& argument, std::vector<DeclaredView> views,
               const Relocation& start, Case& planned) {
    for (DeclaredView& view : views) {
        if (std::ranges::count(source.views, view.name, &View::name) > 0)
            throw InputError(view.argument->name.position,
                             fmt::format("two buffers are named '{}'", view.name));
        view.buffer = start.buffer;
        view.offset += start.offset;
        if (is_output(argument.role)) planned.outputs.push_back({view});
        // A field without a tolerance has its array's.
        if (!view.argument->tolerance && argument.tolerance) view.argument = &argument;
        source.views.push_back(std::move(view));
    }
}

void add_buffer(CaseSource& source, const Argument& argument, Case& planned) {
    Buffer buffer;
    add_views(source, argument, plan_buffer(source, argument, buffer), {.buffer = planned.buffers.size()},
              planned);
    if (argument.recorded)
        buffer.recorded = contents_of_file(
            source.inputs.input_file(*argument.recorded, buffer.type, buffer.shape).file, buffer.shape);
    planned.workload.buffers.push_back(
        {.name = buffer.name,
         .type = buffer.type,
         .role = buffer.role,
         .bytes = stored_elements(buffer.shape, buffer.layout) * traits(buffer.type).bytes,
         .symbol = argument.symbol});
    planned.buffers.push_back(std::move(buffer));
}

void add_view_of_other(CaseSource& source, const Argument& argument, Case& planned) {
    const Relocation start = target_of(*argument.points_to, argument.offset, planned, source.scope);
    Buffer part;
    std::vector<DeclaredView> views = plan_buffer(source, argument, part);
    Buffer& whole = planned.buffers[start.buffer];
    if (!is_input(whole.role) || !is_plain(whole.shape, whole.layout))
        throw InputError(
            argument.points_to->position,
            fmt::format("'{}' must be an input with no 'layout' or 'ld', for a part of it to have a type",
                        whole.name));
    if (part.bytes() > whole.bytes() - start.offset)
        throw InputError(argument.name.position,
                         fmt::format("'{}' has {} bytes from byte {} on, and '{}' only {} in all", part.name,
                                     part.bytes(), start.offset, whole.name, whole.bytes()));
    if (is_output(argument.role)) whole.role = planned.workload.buffers[start.buffer].role = Role::inout;
    add_views(source, argument, std::move(views), start, planned);
}

void add_stored_pointers(const CaseSource& source, const Argument& argument, Case& planned) {
    DeviceBuffer& holder = planned.workload.buffers[buffer_index(planned, argument.name)];
    for (const StoredPointer& stored : argument.pointers) {
        Relocation& pointer =
            holder.pointers.emplace_back(target_of(stored.to, stored.offset, planned, source.scope));
        if (holder.bytes < 8)
            throw InputError(stored.at.position(),
                             fmt::format("'{}' is too small to hold a pointer", holder.name));
        pointer.at = whole_number_of(stored.at, source.scope, "a pointer's 'at'", 0, holder.bytes - 8);
        if (!planned.workload.buffers[pointer.buffer].symbol.empty())
            throw InputError(stored.to.position, "a pointer in memory cannot lead to a buffer with 'symbol'");
    }
}

void for_each_argument(const std::vector<Argument>& arguments,
                       const std::function<void(const Argument&)>& visit) {
    for (const Argument& argument : arguments) {
        for_each_argument(argument.fields, visit);
        visit(argument);
    }
}

}  // namespace

std::size_t buffer_index(const Case& planned, const Text& name) {
    for (std::size_t index = 0; index < planned.buffers.size(); ++index) {
        if (planned.buffers[index].name == name.value) return index;
    }
    std::vector<std::string> names;
    names.reserve(planned.buffers.size());
    for (const Buffer& buffer : planned.buffers) names.push_back(buffer.name);
    const std::string hint = spelling_hint(name.value, names);
    throw InputError(
        name.position,
        fmt::format("no buffer is named '{}'{}", name.value,
                    hint.empty() ? fmt::format("; the buffers are {}", fmt::join(names, ", ")) : hint));
}

Relocation target_of(const Text& buffer, const std::optional<Expression>& offset, const Case& planned,
                     const Scope& scope) {
    const std::size_t index = buffer_index(planned, buffer);
    return {0, index,
            offset ? whole_number_of(*offset, scope, fmt::format("an offset into '{}'", buffer.value), 0,
                                     planned.workload.buffers[index].bytes)
                   : 0};
}

void plan_buffers(CaseSource& source, Case& planned) {
    for_each_argument(source.kernel.arguments, [&](const Argument& argument) {
        if (argument.is_buffer()) add_buffer(source, argument, planned);
    });
    for_each_argument(source.kernel.arguments, [&](const Argument& argument) {
        if (argument.points_to && !argument.shape.empty()) add_view_of_other(source, argument, planned);
        if (!argument.pointers.empty()) add_stored_pointers(source, argument, planned);
        stated_range(argument, source.scope);
        for (const Argument& member : argument.members) stated_range(member, source.scope);
    });
    if (planned.outputs.empty())
        throw InputError(source.kernel.name.position,
                         fmt::format("'{}' has no output: give a buffer role = \"out\" or \"inout\"",
                                     source.kernel.name.value));
}

}  // namespace flagsweep

#include <fmt/format.h>

#include <algorithm>

#include "data/generator.hpp"
#include "model/text.hpp"
#include "plan/steps.hpp"

namespace flagsweep {
namespace {

/// Far beyond any machine, and far from overflowing a sum of sizes.
constexpr std::uint64_t largest_buffer_bytes = std::uint64_t{1} << 50;

/// Found data as vectors: its last axis is the lanes already, or is cut into them.
Shape with_lane_axis(Shape shape, std::size_t lanes, const Argument& argument) {
    if (lanes == 1 || (shape.size() > 1 && shape.back() == lanes)) return shape;
    if (shape.empty() || shape.back() % lanes != 0)
        throw InputError(
            argument.type.position,
            fmt::format("data of shape {} does not divide into vectors of {}", to_string(shape), lanes));
    shape.back() /= lanes;
    shape.push_back(lanes);
    return shape;
}

void require_possible_size(const Argument& argument, const Shape& shape, const ValueType& type,
                           double padding = 1) {
    double bytes = static_cast<double>(traits(type.element).bytes) * padding;
    for (const std::size_t size : shape) bytes *= static_cast<double>(size);
    if (bytes > static_cast<double>(largest_buffer_bytes))
        throw InputError(argument.name.position,
                         fmt::format("'{}' of shape {} needs {}, more than any machine has",
                                     argument.name.value, to_string(shape), format_bytes(bytes)));
}

std::optional<Shape> declared_shape(const Argument& argument, const ValueType& type, const Scope& scope) {
    if (argument.shape.empty()) return std::nullopt;
    Shape shape;
    for (const Expression& size : argument.shape)
        shape.push_back(whole_number_of(size, scope, fmt::format("the size of '{}'", argument.name.value), 1,
                                        UINT64_MAX));
    if (type.lanes > 1) shape.push_back(type.lanes);
    require_possible_size(argument, shape, type);
    return shape;
}

/// Every other reference is computed from the rounded inputs, and so is not misled by them.
bool has_reference_file(const KernelConfig& kernel) {
    return std::ranges::count(kernel.references, ReferenceConfig::Form::file, &ReferenceConfig::form) > 0;
}

void note_rounding(const std::string& rounding, BufferPlan& buffer) {
    if (!rounding.empty())
        buffer.rounding = fmt::format("'{}' was rounded from {}", buffer.name.value, rounding);
}

void plan_listed(const CaseSource& source, const Argument& argument, const Scope& scope, BufferPlan& buffer) {
    const Shape listed = with_lane_axis(argument.values_shape.empty() ? Shape{1} : argument.values_shape,
                                        buffer.layout.lanes, argument);
    if (buffer.shape.empty()) buffer.shape = listed;
    const bool both_matrices = argument.values_shape.size() > 1 && argument.shape.size() > 1;
    if (element_count(listed) != element_count(buffer.shape) || (both_matrices && listed != buffer.shape))
        throw InputError(argument.values.front().position(),
                         fmt::format("'{}' has shape {}, but its values have shape {}", argument.name.value,
                                     to_string(buffer.shape), to_string(listed)));
    const InputCache::Listed& encoded = source.inputs.listed(argument, buffer.type, scope);
    buffer.listed_bytes = encoded.bytes;
    buffer.contents = encoded.digest;
    if (has_reference_file(source.kernel)) note_rounding(encoded.rounding, buffer);
}

void plan_file(const CaseSource& source, const Argument& argument, BufferPlan& buffer) {
    const auto& [file, found] = source.inputs.input_file(
        *argument.file, buffer.type, buffer.shape.empty() ? std::nullopt : std::optional(buffer.shape));
    if (buffer.shape.empty())
        buffer.shape = with_lane_axis(found.empty() ? Shape{1} : found, buffer.layout.lanes, argument);
    if (element_count(buffer.shape) == 0)
        throw InputError(argument.file->position,
                         fmt::format("'{}' holds no numbers", file->file.path.string()));
    buffer.contents = chain(file->digest, file->file.path.extension().string());
    buffer.file = file;
    if (has_reference_file(source.kernel)) note_rounding(source.inputs.rounding(*file), buffer);
}

void plan_padding(const Argument& argument, const ValueType& type, const Scope& scope, BufferPlan& buffer) {
    if (!argument.leading_dimension) return;
    if (buffer.shape.size() < (type.lanes > 1 ? 3U : 2U))
        throw InputError(argument.leading_dimension->position(),
                         "'ld' needs a shape of two or more dimensions");
    const std::size_t line = line_length(buffer.shape, buffer.layout);
    const std::size_t padded =
        whole_number_of(*argument.leading_dimension, scope, fmt::format("'ld' of '{}'", argument.name.value),
                        line, UINT64_MAX);
    require_possible_size(argument, buffer.shape, type,
                          static_cast<double>(padded) / static_cast<double>(line));
    buffer.layout.leading_dimension = padded;
}

BufferPlan plan_buffer(const CaseSource& source, const Argument& argument, const Scope& scope) {
    const ValueType type = type_of(argument, scope);
    BufferPlan buffer{.name = argument.name,
                      .type = type.element,
                      .shape = declared_shape(argument, type, scope).value_or(Shape{}),
                      .role = argument.role,
                      .layout = {.column_major = argument.column_major, .lanes = type.lanes}};
    if (!argument.values.empty()) plan_listed(source, argument, scope, buffer);
    if (argument.file) plan_file(source, argument, buffer);
    if (!argument.init.empty()) {
        buffer.init = *source.point.inits.at(&argument);
        check_generator(*buffer.init, scope, buffer.type);
        buffer.contents = chain(digest_of(*buffer.init, scope),
                                fmt::format("{} {}", source.config.seed, argument.name.value));
    }
    buffer.contents =
        chain(buffer.contents, fmt::format("{} {}", traits(buffer.type).name, to_string(buffer.shape)));
    plan_padding(argument, type, scope, buffer);
    return buffer;
}

void add_buffers(const CaseSource& source, const std::vector<Argument>& arguments, Case& planned) {
    for (const Argument& argument : arguments) {
        add_buffers(source, argument.fields, planned);
        if (!argument.is_buffer()) continue;
        if (std::ranges::any_of(planned.buffers, [&](const BufferPlan& other) {
                return other.name.value == argument.name.value;
            }))
            throw InputError(argument.name.position,
                             fmt::format("two buffers are named '{}'", argument.name.value));
        const BufferPlan& buffer = planned.buffers.emplace_back(plan_buffer(source, argument, planned.scope));
        planned.workload.buffers.push_back(
            {.name = argument.name.value,
             .type = buffer.type,
             .role = buffer.role,
             .bytes = stored_elements(buffer.shape, buffer.layout) * traits(buffer.type).bytes,
             .symbol = argument.symbol});
    }
}

}  // namespace

Digest digest_of(const Expression& expression, const Scope& scope) {
    Digest digest = digest_of(expression.text());
    for (const auto& [name, value] : scope) {
        if (expression.reads(name)) digest = chain(digest, name + "=" + to_string(value));
    }
    return digest;
}

std::size_t buffer_index(const Case& planned, const Text& name) {
    for (std::size_t index = 0; index < planned.buffers.size(); ++index) {
        if (planned.buffers[index].name.value == name.value) return index;
    }
    std::vector<std::string> names;
    names.reserve(planned.buffers.size());
    for (const BufferPlan& buffer : planned.buffers) names.push_back(buffer.name.value);
    const std::string hint = spelling_hint(name.value, names);
    throw InputError(
        name.position,
        fmt::format("no buffer is named '{}'{}", name.value,
                    hint.empty() ? fmt::format("; the buffers are {}", fmt::join(names, ", ")) : hint));
}

void plan_buffers(const CaseSource& source, Case& planned) {
    add_buffers(source, source.kernel.arguments, planned);
    if (planned.outputs().empty())
        throw InputError(source.kernel.name.position,
                         fmt::format("'{}' has no output: give a buffer role = \"out\" or \"inout\"",
                                     source.kernel.name.value));
}

}  // namespace flagsweep

#include "cases/toml/plan/contents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "data/generator.hpp"

namespace flagsweep {
namespace {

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

/// Every other reference is computed from the rounded inputs, and so is not misled by them.
bool has_reference_file(const KernelConfig& kernel) {
    return std::ranges::count(kernel.references, ReferenceConfig::Form::file, &ReferenceConfig::form) > 0;
}

void note_rounding(const std::string& rounding, Buffer& buffer) {
    if (!rounding.empty()) buffer.rounding = fmt::format("'{}' was rounded from {}", buffer.name, rounding);
}

void plan_listed(const CaseSource& source, const Argument& argument, const Scope& scope, Buffer& buffer) {
    const Shape listed = with_lane_axis(argument.values_shape.empty() ? Shape{1} : argument.values_shape,
                                        buffer.layout.lanes, argument);
    if (buffer.shape.empty()) buffer.shape = listed;
    const bool both_matrices = argument.values_shape.size() > 1 && argument.shape.size() > 1;
    if (element_count(listed) != element_count(buffer.shape) || (both_matrices && listed != buffer.shape))
        throw InputError(argument.values.front().position(),
                         fmt::format("'{}' has shape {}, but its values have shape {}", argument.name.value,
                                     to_string(buffer.shape), to_string(listed)));
    const InputCache::Listed& encoded = source.inputs.listed(argument, buffer.type, scope);
    buffer.initial = {encoded.digest, [bytes = encoded.bytes, type = buffer.type, shape = buffer.shape] {
                          Array array(type, shape, Sharing::with_workers);
                          std::memcpy(array.bytes().data(), bytes->data(), bytes->size());
                          return array;
                      }};
    if (has_reference_file(source.kernel)) note_rounding(encoded.rounding, buffer);
}

void plan_file(const CaseSource& source, const Argument& argument, Buffer& buffer, const std::string& field) {
    const auto& [file, found] = source.inputs.input_file(
        *argument.file, buffer.type, buffer.shape.empty() ? std::nullopt : std::optional(buffer.shape), field,
        buffer.name.substr(0, buffer.name.find('.')));
    if (buffer.shape.empty())
        buffer.shape = with_lane_axis(found.empty() ? Shape{1} : found, buffer.layout.lanes, argument);
    if (element_count(buffer.shape) == 0)
        throw InputError(argument.file->position,
                         fmt::format("'{}' holds no numbers", file->file.path.string()));
    buffer.initial = contents_of_file(file, buffer.shape);
    if (has_reference_file(source.kernel)) note_rounding(source.inputs.rounding(*file), buffer);
}

void plan_generated(const CaseSource& source, const Argument& argument, Buffer& buffer) {
    const Expression& init = *source.point.inits.at(&argument);
    check_generator(init, source.scope, buffer.type);
    buffer.initial = {
        chain(digest_of(init, source.scope), fmt::format("{} {}", source.config.seed, buffer.name)),
        [init, scope = scope_for(init, source.scope), seed = source.config.seed, name = buffer.name,
         type = buffer.type, shape = buffer.shape] {
            Array array(type, shape, Sharing::with_workers);
            generate(init, scope, seed, name, array);
            return array;
        }};
}

}  // namespace

void require_possible_size(const Argument& argument, const Shape& shape, ElementType type, double padding) {
    double bytes = static_cast<double>(traits(type).bytes) * padding;
    for (const std::size_t size : shape) bytes *= static_cast<double>(size);
    if (bytes > 0x1p50)
        throw InputError(argument.name.position,
                         fmt::format("'{}' of shape {} needs {}, more than any machine has",
                                     argument.name.value, to_string(shape), format_bytes(bytes)));
}

Shape declared_shape(const Argument& argument, const ValueType& type, const Scope& scope) {
    Shape shape;
    for (const Expression& size : argument.shape)
        shape.push_back(whole_number_of(size, scope, fmt::format("the size of '{}'", argument.name.value), 1,
                                        UINT64_MAX));
    if (!shape.empty() && type.lanes > 1) shape.push_back(type.lanes);
    require_possible_size(argument, shape, type.element);
    return shape;
}

Contents contents_of_file(const std::shared_ptr<const PlannedFile>& planned, const Shape& shape) {
    return {chain(planned->digest, planned->file.path.extension().string() + planned->file.field),
            [planned, shape] {
                planned->require_unchanged();
                Array array = read_data_file(planned->file, Sharing::with_workers);
                array.reshape(shape);
                return array;
            }};
}

void plan_contents(const CaseSource& source, const Argument& argument, Buffer& buffer,
                   const std::string& field) {
    if (!argument.values.empty()) plan_listed(source, argument, source.scope, buffer);
    if (argument.file) plan_file(source, argument, buffer, field);
    if (!argument.init.empty()) plan_generated(source, argument, buffer);
    buffer.initial.identity = chain(buffer.initial.identity,
                                    fmt::format("{} {}", traits(buffer.type).name, to_string(buffer.shape)));
}

Scope scope_for(const Expression& expression, Scope scope) {
    std::erase_if(scope, [&](const auto& named) { return !expression.reads(named.first); });
    return scope;
}

Digest digest_of(const Expression& expression, const Scope& scope) {
    Digest digest = digest_of(expression.text());
    for (const auto& [name, value] : scope) {
        if (expression.reads(name)) digest = chain(digest, name + "=" + to_string(value));
    }
    return digest;
}

}  // namespace flagsweep

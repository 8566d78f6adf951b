#include <fmt/core.h>

#include <algorithm>

#include "data/elements.hpp"
#include "data/generator.hpp"
#include "plan/steps.hpp"

namespace flagsweep {
namespace {

std::vector<std::byte> encode_lanes(const Argument& scalar, const ValueType& type, const Scope& scope) {
    if (scalar.value.size() != type.lanes)
        throw InputError(scalar.value.front().position(),
                         fmt::format("'{}' takes {} for its type '{}', not {}{}", scalar.name.value,
                                     type.lanes == 1 ? "one value" : fmt::format("{} values", type.lanes),
                                     scalar.type.value, scalar.value.size(),
                                     type.lanes == 1 ? "; to vary it, name a param" : ""));
    std::vector<std::byte> lanes(type.bytes());
    const std::size_t size = traits(type.element).bytes;
    for (std::size_t lane = 0; lane < type.lanes; ++lane)
        encode_scalar(scalar.value[lane], scope, type.element, std::span(lanes).subspan(lane * size, size));
    return lanes;
}

std::vector<std::byte> widened_lanes(const std::vector<std::byte>& narrow) {
    std::vector<double> values(narrow.size() / sizeof(float));
    for (std::size_t lane = 0; lane < values.size(); ++lane)
        values[lane] = static_cast<double>(load_element(ElementType::f32, &narrow[lane * sizeof(float)]));
    const auto bytes = std::as_bytes(std::span(values));
    return {bytes.begin(), bytes.end()};
}

/// `from` is what the values may name; with `shadow`, a scalar replaces a param of its name.
void add_scalars(const std::vector<Argument>& arguments, const Scope& from, bool shadow, Scope& into) {
    for (const Argument& argument : arguments) {
        add_scalars(argument.fields, from, shadow, into);
        if (!argument.is_scalar()) continue;
        const ValueType type = type_of(argument, from);
        const auto lanes = encode_lanes(argument, type, from);
        if (type.lanes == 1 && (shadow || !into.contains(argument.name.value)))
            into[argument.name.value] = load_element(type.element, lanes.data());
    }
}

struct AlignedParameter {
    Parameter parameter;
    std::size_t alignment = 1;
};

AlignedParameter scalar_parameter(const Argument& scalar, const Scope& scope, bool promote) {
    const ValueType type = type_of(scalar, scope);
    auto lanes = encode_lanes(scalar, type, scope);
    if (!promote || type.element != ElementType::f32)
        return {{.kind = Parameter::Kind::scalar, .type = type.element, .bytes = std::move(lanes)},
                type.alignment};
    return {{.kind = Parameter::Kind::scalar, .type = ElementType::f64, .bytes = widened_lanes(lanes)},
            std::min<std::size_t>(2 * type.alignment, 16)};
}

void pad_to(std::vector<std::byte>& bytes, std::size_t alignment) {
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

AlignedParameter aligned_parameter(const Case& planned, const Argument& argument, bool promote) {
    if (argument.is_scalar()) return scalar_parameter(argument, planned.scope, promote);
    if (argument.is_buffer()) {
        const std::size_t index = buffer_index(planned, argument.name);
        const ElementType type = planned.buffers[index].type;
        return {{.kind = Parameter::Kind::pointer,
                 .type = promote && type == ElementType::f32 ? ElementType::f64 : type,
                 .bytes = std::vector<std::byte>(sizeof(std::uint64_t)),
                 .pointers = {{0, index}}},
                alignof(std::uint64_t)};
    }
    AlignedParameter whole{{.kind = Parameter::Kind::structure}};
    auto& bytes = whole.parameter.bytes;
    for (const Argument& field : argument.fields) {
        const auto [part, alignment] = aligned_parameter(planned, field, promote);
        pad_to(bytes, alignment);
        for (const PointerSlot& slot : part.pointers)
            whole.parameter.pointers.push_back({bytes.size() + slot.offset, slot.buffer});
        bytes.insert(bytes.end(), part.bytes.begin(), part.bytes.end());
        whole.alignment = std::max(whole.alignment, alignment);
    }
    pad_to(bytes, whole.alignment);
    return whole;
}

}  // namespace

ValueType type_of(const Argument& argument, const Scope& scope) {
    const auto param = scope.find(argument.type.value);
    const std::string name = param == scope.end() ? argument.type.value : to_string(param->second);
    if (const auto type = parse_value_type(name)) return *type;
    std::vector<std::string> known = value_type_names();
    for (const auto& [candidate, value] : scope) known.push_back(candidate);
    const std::string hint = name.ends_with('*') ? "; give the elements' type: 'shape' makes it a pointer"
                             : name == "float32" ? "; did you mean 'f32'?"
                             : name == "float64" ? "; did you mean 'f64'?"
                             : name == "float16" ? "; did you mean 'f16'?"
                                                 : spelling_hint(name, known);
    throw InputError(argument.type.position, fmt::format("unknown type '{}'{}", name, hint));
}

void plan_scalars(const CaseSource& source, Case& planned) {
    add_scalars(source.kernel.arguments, planned.scope, false, planned.scope);
}

Scope scope_as_the_kernel_sees(const CaseSource& source, const Case& planned) {
    Scope scope = planned.scope;
    add_scalars(source.kernel.arguments, planned.scope, true, scope);
    return scope;
}

Parameter make_parameter(const Case& planned, const Argument& argument, bool promote) {
    Parameter parameter = aligned_parameter(planned, argument, promote).parameter;
    parameter.name = argument.name.value;
    return parameter;
}

}  // namespace flagsweep

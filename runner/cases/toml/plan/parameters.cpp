#include <fmt/core.h>

#include <algorithm>

#include "cases/toml/plan/steps.hpp"
#include "data/elements.hpp"
#include "data/generator.hpp"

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

constexpr const char* step_name = "step";
constexpr std::uint64_t most_numbered_steps = 1'000'000;

bool reads(const Argument& scalar, std::string_view name) {
    return std::ranges::any_of(scalar.value, [&](const Expression& lane) { return lane.reads(name); });
}

/// `from` is what the value may name; with `shadow`, the scalar replaces a param of its name.
void add_scalar(const Argument& scalar, const Scope& from, bool shadow, Scope& into) {
    const ValueType type = type_of(scalar, from);
    const auto lanes = encode_lanes(scalar, type, from);
    if (type.lanes == 1 && (shadow || !into.contains(scalar.name.value)))
        into[scalar.name.value] = load_element(type.element, lanes.data());
}

/// The argument itself, or its fields.
std::vector<const Argument*> scalars_in(std::span<const Argument> arguments) {
    std::vector<const Argument*> scalars;
    for (const Argument& argument : arguments) {
        std::ranges::copy(scalars_in(argument.fields), std::back_inserter(scalars));
        if (argument.is_scalar()) scalars.push_back(&argument);
    }
    return scalars;
}

bool is_stepping(const CaseSource& source, const Argument* scalar) {
    return std::ranges::count(source.stepping_scalars, scalar) > 0;
}

Scope scope_in_step(const CaseSource& source, std::uint64_t step) {
    Scope scope = source.scope;
    scope[step_name] = static_cast<long double>(step);
    for (const Argument* scalar : source.stepping_scalars) add_scalar(*scalar, scope, false, scope);
    return scope;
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

AlignedParameter pointer_parameter(const Case& planned, const Argument& argument, const Scope& scope,
                                   bool promote) {
    Parameter parameter{.kind = Parameter::Kind::pointer,
                        .bytes = std::vector<std::byte>(sizeof(std::uint64_t)),
                        .is_untyped = true};
    if (!argument.is_null) {
        Relocation target =
            target_of(argument.points_to.value_or(argument.name), argument.offset, planned, scope);
        const DeviceBuffer& buffer = planned.workload.buffers[target.buffer];
        const bool is_widened = promote && buffer.type == ElementType::f32;
        target.offset *= is_widened ? 2 : 1;
        parameter.type = is_widened ? ElementType::f64 : buffer.type;
        parameter.pointers = {target};
        parameter.is_untyped = !promote && (argument.points_to || !buffer.pointers.empty());
    }
    return {std::move(parameter), alignof(std::uint64_t)};
}

AlignedParameter aligned_parameter(const Case& planned, const Argument& argument, const Scope& scope,
                                   bool promote) {
    if (argument.is_scalar()) return scalar_parameter(argument, scope, promote);
    if (!argument.is_struct()) return pointer_parameter(planned, argument, scope, promote);
    Parameter whole{.kind = Parameter::Kind::structure};
    StructLayout layout(scope);
    for (const Argument& field : argument.fields) {
        if (promote && (field.at || argument.size))
            throw InputError(field.name.position,
                             "'promote' widens floats, so it cannot keep to 'at' or 'size'");
        const auto [part, alignment] = aligned_parameter(planned, field, scope, promote);
        whole.bytes.resize(layout.add(field, part.bytes.size(), alignment));
        for (const Relocation& pointer : part.pointers)
            whole.pointers.push_back({whole.bytes.size() + pointer.at, pointer.buffer, pointer.offset});
        whole.bytes.insert(whole.bytes.end(), part.bytes.begin(), part.bytes.end());
    }
    whole.bytes.resize(layout.size_of(argument));
    return {std::move(whole), layout.alignment()};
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

void plan_scalars(CaseSource& source, Case& /*planned*/) {
    for (const Argument* scalar : scalars_in(source.kernel.arguments)) {
        const auto reads_new = [&](const std::string& name) {
            return !source.scope.contains(name) && reads(*scalar, name);
        };
        if (reads_new(step_name) || std::ranges::any_of(source.stepping_scalars, [&](const Argument* other) {
                return reads_new(other->name.value);
            }))
            source.stepping_scalars.push_back(scalar);
        else
            add_scalar(*scalar, source.scope, false, source.scope);
    }
}

Scope scope_as_the_kernel_sees(const CaseSource& source) {
    Scope scope = source.scope;
    for (const Argument* scalar : scalars_in(source.kernel.arguments)) {
        if (!is_stepping(source, scalar)) add_scalar(*scalar, source.scope, true, scope);
    }
    return scope;
}

Parameter make_parameter(const CaseSource& source, const Case& planned, const Argument& argument,
                         bool promote) {
    const bool steps = std::ranges::any_of(
        scalars_in({&argument, 1}), [&](const Argument* scalar) { return is_stepping(source, scalar); });
    if (steps && planned.workload.steps > most_numbered_steps)
        throw InputError(argument.name.position,
                         fmt::format("'{}' depends on 'step', which allows at most {} steps",
                                     argument.name.value, most_numbered_steps));
    Parameter parameter =
        aligned_parameter(planned, argument, steps ? scope_in_step(source, 0) : source.scope, promote)
            .parameter;
    parameter.name = argument.name.value;
    for (std::uint64_t step = 1; steps && step < planned.workload.steps; ++step)
        std::ranges::copy(
            aligned_parameter(planned, argument, scope_in_step(source, step), promote).parameter.bytes,
            std::back_inserter(parameter.later_bytes));
    return parameter;
}

}  // namespace flagsweep

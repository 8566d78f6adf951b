#include "cases/toml/init/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

bool is_size(const SurveyedValue& value) {
    const auto element = value.type.element();
    return !value.type.is_pointer && element && element->lanes == 1 && !traits(element->element).is_float &&
           element->bytes() >= 4 && value.type.bytes == element->bytes() &&
           value.type.name == value.type.element_name;
}

bool is_tensor_accessor(const SurveyedValue& value) {
    return value.type.name.starts_with("at::GenericPackedTensorAccessor<") && !value.type.is_pointer &&
           value.fields.size() == 3;
}

/// The one type that all of a struct's fields have, so that an array of them is an array of that.
std::optional<ElementType> common_element(const SurveyedValue& value) {
    if (const auto element = value.type.element()) return element->element;
    std::optional<ElementType> common;
    for (const auto& field : value.fields) {
        const auto element = field.type.is_pointer ? std::nullopt : common_element(field);
        if (!element || (common && common != element)) return std::nullopt;
        common = element;
    }
    return common;
}

std::string type_name_of(const SurveyedValue& value, const ValueType& type) {
    if (!value.type_axis.empty()) return value.type_axis;
    return type.lanes > 1 ? value.type.element_name : std::string(traits(type.element).name);
}

class ArgumentWriter {
public:
    explicit ArgumentWriter(const KernelSurvey& kernel) {
        for (const auto& [name, value] : kernel.template_values) params_.insert(name);
        for (const auto& [name, value] : kernel.defines) params_.insert(name);
        collect_sizes(kernel.parameters);
        const bool is_flat = kernel.is_flat;
        result_.length = result_.sizes.size() == 1 && is_flat
                             ? result_.sizes[0]
                             : unused(result_.sizes.empty() ? "n" : "elements", params_);
        for (const auto& symbol : kernel.symbols) add_line(symbol_table(symbol), symbol);
        for (const auto& parameter : kernel.parameters) add_line(table(parameter, parameter.name), parameter);
    }

    StarterArguments take() { return std::move(result_); }

private:
    static std::string unused(std::string name, NameSet& taken) {
        while (!taken.insert(name).second) name += "_";
        return name;
    }

    void collect_sizes(const std::vector<SurveyedValue>& values) {
        for (const auto& value : values) {
            if (!value.type.is_pointer && !is_tensor_accessor(value)) collect_sizes(value.fields);
            if (!is_size(value)) continue;
            result_.sizes.push_back(size_params_[&value] = unused(value.name, params_));
            result_.given_sizes.push_back(value.literal);
        }
    }

    void add_line(const std::string& table, const SurveyedValue& value) {
        result_.lines.push_back(
            fmt::format("  {},{}", table,
                        value.type.element() || is_tensor_accessor(value) ? "" : "  # " + value.type.name));
    }

    std::string table(const SurveyedValue& value, const std::string& name) {
        if (is_tensor_accessor(value)) return accessor_table(value, name);
        const std::string rest = !value.type.is_pointer ? value_keys(value)
                                 : is_one_of(value.literal, "0 \"null\"")
                                     ? "value = \"null\""
                                     : buffer_keys(value, result_.length);
        return fmt::format("{{ name = \"{}\", {} }}", unused(name, names_), rest);
    }

    /// Of a contiguous tensor whose sizes are all equal.
    std::string accessor_table(const SurveyedValue& accessor, const std::string& name) {
        if (result_.side.empty()) result_.side = unused("side", params_);
        SurveyedValue data = accessor.fields[0];
        data.name = unused(name, names_);
        data.role = accessor.role;
        const CppType& sizes = accessor.fields[1].type;
        const std::size_t axes = sizes.bytes / sizes.element_bytes;
        std::vector<std::string> fields{
            fmt::format("{{ name = \"{}\", {} }}", data.name, buffer_keys(data, result_.side, axes))};
        for (const bool is_stride : {false, true}) {
            for (std::size_t axis = 0; axis < axes; ++axis) {
                const std::size_t power = is_stride ? axes - 1 - axis : 1;
                fields.push_back(fmt::format(
                    "{{ name = \"{}\", type = \"{}\", value = {} }}",
                    unused(fmt::format("{}_{}{}", name, is_stride ? "stride" : "size", axis), names_),
                    to_string(sizes.element()->element),
                    power == 0 ? "1" : fmt::format("\"{}\"", join(std::vector(power, result_.side), " * "))));
            }
        }
        return fmt::format("{{ name = \"{}\", fields = [\n    {},\n  ] }}",
                           unused(name + "_accessor", names_), join(fields, ",\n    "));
    }

    std::string symbol_table(const SurveyedValue& symbol) {
        const std::size_t count = symbol.type.bytes / std::max<std::size_t>(symbol.type.element_bytes, 1);
        return fmt::format("{{ name = \"{}\", symbol = \"{}\", {} }}",
                           unused(split_at(symbol.name, ":").back(), names_), symbol.name,
                           buffer_keys(symbol, std::to_string(count)));
    }

    std::string buffer_keys(const SurveyedValue& value, const std::string& length, std::size_t axes = 1) {
        const auto declared = value.type.element();
        const auto common = value.type.element_name == "void" ? ElementType::f32 : common_element(value);
        const ElementTraits& element = traits(common.value_or(ElementType::u8));
        result_.has_raw_data |= !common;
        result_.uses_length |= length == result_.length;
        if (is_output(value.role) && common) result_.outputs.emplace_back(value.name, *common);

        std::string shape =
            length.find_first_not_of("0123456789") == std::string::npos ? length : "\"" + length + "\"";
        if (axes > 1) shape = "[" + join(std::vector(axes, shape), ", ") + "]";
        const char* role = value.role == Role::in    ? ""
                           : value.role == Role::out ? ", role = \"out\""
                                                     : ", role = \"inout\"";
        if (!common && !value.fields.empty() &&
            std::ranges::all_of(value.fields, [](const SurveyedValue& field) {
                return field.type.element() && !field.type.is_pointer;
            }))
            return fmt::format("shape = {}{}, size = {}, fields = [{}]", shape, role,
                               value.type.element_bytes, join(member_tables(value), ", "));
        if (!declared && value.type.element_bytes > element.bytes)
            shape = fmt::format("[{}, {}]", shape, value.type.element_bytes / element.bytes);
        std::string keys = fmt::format("type = \"{}\", shape = {}",
                                       declared ? type_name_of(value, *declared) : element.name, shape);
        return keys + role + init_key(value.role, element);
    }

    /// Integers may be indices, and 0 is one that every array has.
    static const char* init_key(Role role, const ElementTraits& element) {
        return role == Role::out ? "" : element.is_float ? ", init = \"uniform(0, 1)\"" : ", init = \"0\"";
    }

    static std::vector<std::string> member_tables(const SurveyedValue& array) {
        std::vector<std::string> tables;
        for (const auto& field : array.fields) {
            const std::size_t count = field.type.bytes / field.type.element_bytes;
            tables.push_back(fmt::format("{{ name = \"{}\", type = \"{}\"{}{} }}", field.name,
                                         type_name_of(field, *field.type.element()),
                                         count > 1 ? fmt::format(", shape = {}", count) : "",
                                         init_key(array.role, traits(field.type.element()->element))));
        }
        return tables;
    }

    std::string value_keys(const SurveyedValue& value) {
        const auto type = value.type.element();
        if (!type) return fmt::format("fields = [{}]", join(field_tables(value), ", "));
        const auto size = size_params_.find(&value);
        std::string number = size != size_params_.end()       ? "\"" + size->second + "\""
                             : traits(type->element).is_float ? "0.5"
                                                              : "1";
        if (value.type.name != value.type.element_name && !value.type.name.ends_with(']'))
            number = "0";  // an enum
        if (size == size_params_.end() && !value.literal.empty()) number = value.literal;
        if (type->lanes > 1) number = "[" + join(std::vector(type->lanes, number), ", ") + "]";
        return fmt::format("type = \"{}\", value = {}", type_name_of(value, *type), number);
    }

    std::vector<std::string> field_tables(const SurveyedValue& value) {
        std::vector<std::string> tables;
        for (const auto& field : value.fields) {
            const std::size_t count = field.type.is_pointer ? 1 : field.type.bytes / field.type.element_bytes;
            for (std::size_t i = 0; i < count; ++i)
                tables.push_back(table(field, count == 1 ? field.name : fmt::format("{}{}", field.name, i)));
        }
        if (!tables.empty()) return tables;
        result_.has_raw_data = true;
        const std::size_t word = value.type.element_bytes % 4 == 0 ? 4 : 1;
        for (std::size_t i = 0; i < value.type.element_bytes / word; ++i)
            tables.push_back(fmt::format("{{ name = \"{}\", type = \"u{}\", value = 0 }}",
                                         unused(fmt::format("{}{}", value.name, i), names_), 8 * word));
        return tables;
    }

    StarterArguments result_;
    NameSet names_;
    NameSet params_{"i", "e", "pi", "inf", "nan"};  // what expressions already mean by a name
    std::map<const SurveyedValue*, std::string> size_params_;
};

}  // namespace

StarterArguments starter_arguments(const KernelSurvey& kernel) { return ArgumentWriter(kernel).take(); }

}  // namespace flagsweep

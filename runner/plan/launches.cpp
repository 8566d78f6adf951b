#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "plan/steps.hpp"

namespace flagsweep {
namespace {

/// `f32` is a type to flagsweep, but not to the compiler.
std::string c_spelling(const std::string& word) {
    static const std::map<std::string, std::string> spellings{
        {"f16", "__half"},   {"bf16", "__nv_bfloat16"}, {"f32", "float"},
        {"f64", "double"},   {"i8", "signed char"},     {"u8", "unsigned char"},
        {"i16", "short"},    {"u16", "unsigned short"}, {"i32", "int"},
        {"u32", "unsigned"}, {"i64", "long long"},      {"u64", "unsigned long long"}};
    const auto found = spellings.find(word);
    return found == spellings.end() ? word : found->second;
}

/// Puts params in for template arguments; outside the brackets, only a param that is a word.
std::string entry_name(const std::string& entry, const AxisPoint& point) {
    std::string name;
    for (std::size_t start = 0; start < entry.size();) {
        std::size_t end = start;
        while (end < entry.size() &&
               (std::isalnum(static_cast<unsigned char>(entry[end])) != 0 || entry[end] == '_'))
            ++end;
        std::string token = entry.substr(start, std::max<std::size_t>(end - start, 1));
        start += token.size();
        const auto value = point.scope.find(token);
        if (value != point.scope.end() &&
            (name.find('<') != std::string::npos || std::holds_alternative<std::string>(value->second))) {
            const auto param = std::ranges::find(point.params, token, &NamedTexts::value_type::first);
            token = c_spelling(param != point.params.end() ? param->second : to_string(value->second));
        }
        name += token;
    }
    return name;
}

Dim3 dimensions_of(const std::vector<Expression>& sizes, const Scope& scope, std::string_view what) {
    const auto size = [&](std::size_t axis) {
        return axis < sizes.size()
                   ? static_cast<std::uint32_t>(whole_number_of(sizes[axis], scope, what, 1, INT32_MAX))
                   : 1;
    };
    return {size(0), size(1), size(2)};
}

std::vector<const Argument*> arguments_of(const LaunchConfig& launch, const KernelConfig& kernel) {
    std::vector<const Argument*> passed;
    std::vector<std::string> names;
    for (const Argument& argument : kernel.arguments) {
        if (!argument.symbol.empty()) continue;
        passed.push_back(&argument);
        names.push_back(argument.name.value);
    }
    if (!launch.arguments) return passed;
    std::vector<const Argument*> chosen;
    for (const Text& name : *launch.arguments) {
        const auto found = std::ranges::find(names, name.value);
        if (found == names.end())
            throw InputError(name.position, fmt::format("the kernel has no parameter '{}'{}", name.value,
                                                        spelling_hint(name.value, names)));
        chosen.push_back(passed[found - names.begin()]);
    }
    return chosen;
}

/// Launches with the same defines share a module, and so its `__device__` variables.
std::size_t module_for(const LaunchConfig& launch, const std::string& entry, const AxisPoint& point,
                       Case& planned) {
    NamedTexts defines = point.defines;
    for (const Axis& define : launch.defines) {
        std::erase_if(defines, [&](const auto& other) { return other.first == define.name.value; });
        defines.emplace_back(define.name.value, define_text(define.values.front(), point.scope));
    }
    for (auto& [name, value] : defines) value = c_spelling(value);
    auto found = std::ranges::find(planned.modules, defines, &ModulePlan::defines);
    if (found == planned.modules.end()) found = planned.modules.insert(found, {defines, {}});
    if (std::ranges::count(found->entries, entry) == 0) found->entries.push_back(entry);
    return found - planned.modules.begin();
}

void add_launches(const CaseSource& source, Case& planned, Workload& workload, bool promote) {
    for (const LaunchConfig& config : source.kernel.launches) {
        Launch launch{.entry = entry_name(config.entry.value, source.point),
                      .grid = dimensions_of(config.grid, planned.scope, "'grid'"),
                      .block = dimensions_of(config.block, planned.scope, "'block'")};
        launch.module = module_for(config, launch.entry, source.point, planned);
        if (config.dynamic_shared_bytes)
            launch.dynamic_shared_bytes =
                static_cast<std::uint32_t>(whole_number_of(*config.dynamic_shared_bytes, planned.scope,
                                                           "'dynamic_shared_bytes'", 0, INT32_MAX) *
                                           (promote ? 2 : 1));
        for (const Argument* argument : arguments_of(config, source.kernel))
            launch.parameters.push_back(make_parameter(planned, *argument, promote));
        launch.parameters.shrink_to_fit();
        workload.launches.push_back(std::move(launch));
    }
}

std::pair<std::size_t, std::size_t> swapped_buffers(const std::vector<Text>& names, const Case& planned) {
    const std::pair indices{buffer_index(planned, names[0]), buffer_index(planned, names[1])};
    const DeviceBuffer& first = planned.workload.buffers[indices.first];
    const DeviceBuffer& second = planned.workload.buffers[indices.second];
    if (first.type != second.type || first.bytes != second.bytes)
        throw InputError(
            names[0].position,
            fmt::format("'{}' and '{}' must have one type and size to be swapped", first.name, second.name));
    if (!first.symbol.empty() || !second.symbol.empty())
        throw InputError(names[0].position, "a buffer with 'symbol' cannot be swapped");
    return indices;
}

}  // namespace

void plan_workload(const CaseSource& source, Case& planned) {
    Workload& workload = planned.workload;
    if (source.kernel.steps)
        workload.steps = whole_number_of(*source.kernel.steps, planned.scope, "'steps'", 1, INT32_MAX);
    if (!source.kernel.swap.empty()) workload.swap = swapped_buffers(source.kernel.swap, planned);
    if (planned.needs_promotion()) {
        planned.promoted = workload;
        for (DeviceBuffer& buffer : planned.promoted.buffers) {
            if (buffer.type != ElementType::f32) continue;
            buffer.type = ElementType::f64;
            buffer.bytes *= 2;
        }
        add_launches(source, planned, planned.promoted, true);
    }
    add_launches(source, planned, workload, false);
}

}  // namespace flagsweep

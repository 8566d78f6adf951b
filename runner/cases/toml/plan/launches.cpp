#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cases/toml/plan/steps.hpp"

namespace flagsweep {
namespace {

/// `f32` is a type to flagsweep, but not to the compiler.
std::string c_spelling(const std::string& word) {
    static const std::map<std::string, std::string> spellings{
        {"f16", "__half"},         {"bf16", "__nv_bfloat16"}, {"f32", "float"},
        {"f64", "double"},         {"i8", "signed char"},     {"u8", "unsigned char"},
        {"i16", "short"},          {"u16", "unsigned short"}, {"i32", "int"},
        {"u32", "unsigned"},       {"i64", "long long"},      {"u64", "unsigned long long"},
        {"e4m3", "__nv_fp8_e4m3"}, {"e5m2", "__nv_fp8_e5m2"}};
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
        if (!argument.symbol.empty() && !launch.arguments) continue;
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

std::size_t file_index(const KernelConfig& kernel, const std::optional<Text>& source) {
    if (!source || source->value == kernel.source->value) return 0;
    const std::vector<Text> further = further_sources(kernel);
    const auto found = std::ranges::find(further, source->value, &Text::value);
    if (found == further.end())
        throw InputError(source->position, fmt::format("no launch has the source '{}'", source->value));
    return found - further.begin() + 1;
}

void add_symbols(const KernelConfig& kernel, const std::vector<Argument>& arguments, ModuleSpec& module) {
    for (const Argument& argument : arguments) {
        add_symbols(kernel, argument.fields, module);
        if (!argument.symbol.empty() && file_index(kernel, argument.source) == module.file)
            module.symbols.push_back(argument.symbol);
    }
}

/// Launches with the same source and defines share a module, and so its `__device__` variables.
std::size_t module_for(const CaseSource& source, const LaunchConfig& launch, const std::string& entry,
                       Case& planned) {
    const AxisPoint& point = source.point;
    const std::size_t file = file_index(source.kernel, launch.source);
    NamedTexts defines = point.defines;
    for (const Axis& define : launch.defines) {
        std::erase_if(defines, [&](const auto& other) { return other.first == define.name.value; });
        defines.emplace_back(define.name.value, define_text(define.values.front(), point.scope));
    }
    for (auto& [name, value] : defines) value = c_spelling(value);
    auto found = std::ranges::find_if(planned.modules, [&](const ModuleSpec& module) {
        return module.file == file && module.defines == defines;
    });
    if (found == planned.modules.end()) {
        found = planned.modules.insert(found, {file, defines});
        add_symbols(source.kernel, source.kernel.arguments, *found);
    }
    if (std::ranges::count(found->entries, entry) == 0) found->entries.push_back(entry);
    return found - planned.modules.begin();
}

Copy plan_copy(const CopyConfig& config, const Case& planned, const Scope& scope, bool promote) {
    const Relocation from = target_of(config.from, config.from_offset, planned, scope);
    const Relocation to = target_of(config.to, config.to_offset, planned, scope);
    const DeviceBuffer& source = planned.workload.buffers[from.buffer];
    const DeviceBuffer& target = planned.workload.buffers[to.buffer];
    if ((!config.bytes || promote) && source.type != target.type)
        throw InputError(config.to.position,
                         fmt::format("'{}' is {} and '{}' is {}; a copy converts nothing", source.name,
                                     traits(source.type).name, target.name, traits(target.type).name));
    if (!config.bytes && source.bytes - from.offset != target.bytes - to.offset)
        throw InputError(config.to.position,
                         fmt::format("'{}' and '{}' differ in size; say how many 'bytes' to copy",
                                     source.name, target.name));
    const auto number = [&](const std::optional<Expression>& given, std::string_view what,
                            std::uint64_t least, std::uint64_t otherwise) {
        return given ? whole_number_of(*given, scope, what, least, std::uint64_t{1} << 50) : otherwise;
    };
    Copy copy{from.buffer,
              from.offset,
              to.buffer,
              to.offset,
              number(config.bytes, "'bytes'", 1, source.bytes - from.offset),
              number(config.rows, "'rows'", 1, 1)};
    copy.from_pitch = number(config.from_pitch, "'from_pitch'", copy.bytes, copy.bytes);
    copy.to_pitch = number(config.to_pitch, "'to_pitch'", copy.bytes, copy.bytes);
    for (const auto& [buffer, offset, pitch] :
         {std::tuple(&source, from.offset, copy.from_pitch), std::tuple(&target, to.offset, copy.to_pitch)}) {
        if (static_cast<long double>(copy.rows - 1) * pitch + offset + copy.bytes > buffer->bytes)
            throw InputError(config.to.position,
                             fmt::format("the copy runs past the end of '{}', which has {} bytes",
                                         buffer->name, buffer->bytes));
    }
    for (std::size_t* size :
         {&copy.from_offset, &copy.to_offset, &copy.bytes, &copy.from_pitch, &copy.to_pitch})
        *size *= promote && source.type == ElementType::f32 ? 2 : 1;
    return copy;
}

void add_launches(const CaseSource& source, Case& planned, Workload& workload, bool promote) {
    for (const LaunchConfig& config : source.kernel.launches) {
        if (config.copy) {
            workload.launches.push_back(
                {.entry = "a copy", .copy = plan_copy(*config.copy, planned, source.scope, promote)});
            continue;
        }
        Launch launch{.entry = entry_name(config.entry.value, source.point),
                      .grid = dimensions_of(config.grid, source.scope, "'grid'"),
                      .block = dimensions_of(config.block, source.scope, "'block'")};
        launch.module = module_for(source, config, launch.entry, planned);
        if (config.dynamic_shared_bytes)
            launch.dynamic_shared_bytes =
                static_cast<std::uint32_t>(whole_number_of(*config.dynamic_shared_bytes, source.scope,
                                                           "'dynamic_shared_bytes'", 0, INT32_MAX) *
                                           (promote ? 2 : 1));
        for (const Argument* argument : arguments_of(config, source.kernel))
            launch.parameters.push_back(make_parameter(source, planned, *argument, promote));
        launch.parameters.shrink_to_fit();
        workload.launches.push_back(std::move(launch));
    }
}

std::pair<std::size_t, std::size_t> swapped_buffers(std::span<const Text> names, const Case& planned) {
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

std::vector<Text> further_sources(const KernelConfig& kernel) {
    std::vector<Text> sources;
    for (const LaunchConfig& launch : kernel.launches) {
        if (launch.source && launch.source->value != kernel.source->value &&
            std::ranges::count(sources, launch.source->value, &Text::value) == 0)
            sources.push_back(*launch.source);
    }
    return sources;
}

void plan_workload(CaseSource& source, Case& planned) {
    Workload& workload = planned.workload;
    if (source.kernel.steps)
        workload.steps = whole_number_of(*source.kernel.steps, source.scope, "'steps'", 1, INT32_MAX);
    for (std::size_t first = 0; first < source.kernel.swap.size(); first += 2)
        workload.swaps.push_back(swapped_buffers(std::span(source.kernel.swap).subspan(first, 2), planned));
    if (planned.needs_promotion()) {
        for (const DeclaredView& view : source.views) {
            const DeviceBuffer& buffer = workload.buffers[view.buffer];
            if (!buffer.pointers.empty() || (view.type != buffer.type && (view.type == ElementType::f32 ||
                                                                          buffer.type == ElementType::f32)))
                throw InputError(
                    view.argument->name.position,
                    fmt::format("'promote' cannot widen '{}', whose buffer holds pointers or several types; "
                                "use another reference, or limit 'diff_rel_l2_err'",
                                view.name));
        }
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

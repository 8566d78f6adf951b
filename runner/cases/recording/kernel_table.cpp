#include "cases/recording/kernel_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/recording/arguments_text.hpp"
#include "cases/toml/config/toml_text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

std::string toml_list(std::vector<std::string> items) {
    std::ranges::transform(items, items.begin(), toml_string);
    return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string dimensions_text(const Dim3& size) {
    if (size.z > 1) return fmt::format("[{}, {}, {}]", size.x, size.y, size.z);
    return size.y > 1 ? fmt::format("[{}, {}]", size.x, size.y) : std::to_string(size.x);
}

/// The program's own flags first, then fast math and the defaults, then its own with each flag turned over.
std::vector<std::string> variants_beside(const MathFlags& own) {
    std::vector<MathFlags> settings{own, fast_math_flags, MathFlags{}};
    for (const auto flag : {&MathFlags::fmad, &MathFlags::ftz, &MathFlags::prec_div, &MathFlags::prec_sqrt})
        settings.emplace_back(own).*flag = !(own.*flag);
    std::vector<std::string> lines;
    for (const MathFlags& flags : settings) {
        std::string line;
        for (const std::string& option : shortest_options(flags))
            line += (line.empty() ? "-" : " -") + option;
        if (std::ranges::count(lines, line) == 0) lines.push_back(line);
    }
    return lines;
}

/// Each file's folders of headers serve them all. Any other difference would change some kernel's code.
std::vector<std::string> common_options(const std::vector<const KnownSource*>& sources,
                                        const SourceCopies& copies) {
    const auto is_folder = [](const std::string& option) { return option.starts_with("-I"); };
    const auto decisive = [&](const KnownSource* source) {
        std::vector<std::string> options = copies.options_of(*source);
        std::erase_if(options, is_folder);
        return std::pair(options, split_math_flags(source->unit.options).flags);
    };
    std::vector<std::string> options = copies.options_of(*sources.front());
    for (const KnownSource* source : sources) {
        if (decisive(source) != decisive(sources.front()))
            throw InputError(fmt::format(
                "its kernels come from {} and {}, which are built with different options",
                sources.front()->unit.source.filename().string(), source->unit.source.filename().string()));
        for (const std::string& option : copies.options_of(*source)) {
            if (is_folder(option) && std::ranges::count(options, option) == 0) options.push_back(option);
        }
    }
    return options;
}

/// The compiler's own variables, and those inside functions, have no name in the source.
const TypeLayout* type_of_variable(const KnownSource& source, const std::string& symbol) {
    const std::string name = capture::plain_name(symbol);
    if (symbol.find("_ZZ") != std::string::npos ||
        starts_with_one_of(name, "__cudart __nv_ $ cuda:: thrust:: cub::"))
        return nullptr;
    for (const auto& [mangled, type] : source.info->variables) {
        if (capture::plain_name(mangled) == name && !type->holds_code_address) return type;
    }
    return nullptr;
}

std::string copy_text(const Copy& copy, const ArgumentsText& arguments) {
    std::string keys =
        fmt::format("from = {}, to = {}, bytes = {}", toml_string(arguments.name_of(copy.from)),
                    toml_string(arguments.name_of(copy.to)), copy.bytes);
    if (copy.from_offset > 0) keys += fmt::format(", from_offset = {}", copy.from_offset);
    if (copy.to_offset > 0) keys += fmt::format(", to_offset = {}", copy.to_offset);
    if (copy.rows > 1)
        keys += fmt::format(", rows = {}, from_pitch = {}, to_pitch = {}", copy.rows, copy.from_pitch,
                            copy.to_pitch);
    return fmt::format("copy = {{ {} }}\n", keys);
}

}  // namespace

KernelTable kernel_table(const KnownTake& known, const SourceCopies& copies,
                         const std::filesystem::path& captured) {
    const capture::Take& take = *known.take;
    std::vector<const KnownSource*> sources;
    std::map<std::string, const KnownSource*> modules;
    TakeTypes types;
    for (std::size_t step = 0; step < take.steps.size(); ++step) {
        const KnownKernel& kernel = known.kernels[step];
        types.parameters.push_back(kernel.parameters);
        if (kernel.source != nullptr && modules.emplace(take.steps[step].module, kernel.source).second)
            sources.push_back(kernel.source);
    }
    const auto source_key = [&](const KnownSource* source) {
        return "source = " + toml_string(copies.path_of(source->unit.source));
    };

    std::vector<std::string> symbol_keys;
    std::set<std::string> symbols;
    for (const capture::Memory& memory : take.memory) {
        const KnownSource* source = modules.contains(memory.module) ? modules.at(memory.module) : nullptr;
        const TypeLayout* type = types.variables.emplace_back(
            source != nullptr ? type_of_variable(*source, memory.symbol) : nullptr);
        const std::string symbol = capture::plain_name(memory.symbol);
        if (type != nullptr && !symbols.insert(symbol).second)
            throw InputError(fmt::format("two of its files have a variable '{}'", symbol));
        symbol_keys.push_back(type == nullptr
                                  ? ""
                                  : ", symbol = " + toml_string(symbol) +
                                        (source != sources.front() ? ", " + source_key(source) : ""));
    }
    ArgumentsText arguments(take, types, captured, symbol_keys);

    std::string launches;
    for (std::size_t step = 0; step < take.steps.size(); ++step) {
        const Launch& launch = take.steps[step].launch;
        const KnownKernel& kernel = known.kernels[step];
        launches += "\n[[kernel.launch]]\n";
        if (launch.copy) {
            launches += copy_text(*launch.copy, arguments);
            continue;
        }
        std::vector<std::string> names(launch.parameters.size());
        for (std::size_t index = 0; index < names.size(); ++index)
            names[index] = arguments.add_parameter(launch.parameters[index], kernel.parameters->at(index));
        if (kernel.source != sources.front()) launches += source_key(kernel.source) + '\n';
        launches += fmt::format("entry = {}\ngrid = {}\nblock = {}\n", toml_string(kernel.entry),
                                dimensions_text(launch.grid), dimensions_text(launch.block));
        if (launch.dynamic_shared_bytes > 0)
            launches += fmt::format("dynamic_shared_bytes = {}\n", launch.dynamic_shared_bytes);
        launches += fmt::format("args = {}\n", toml_list(names));
    }
    KernelTable table{
        fmt::format("[[kernel]]\nname = {}\n{}\noptions = {}\nvariants = {}\n{}{}", toml_string(known.name),
                    source_key(sources.front()), toml_list(common_options(sources, copies)),
                    toml_list(variants_beside(split_math_flags(sources.front()->unit.options).flags)),
                    (take.fault.empty() ? "" : "recorded_fault = " + toml_string(take.fault) + '\n') +
                        arguments.text(),
                    launches),
        arguments.files(), take.notes};
    table.notes.insert(table.notes.end(), arguments.notes().begin(), arguments.notes().end());
    if (take.launch == 0)
        table.notes.emplace_back(
            "values that the host computed, such as a time step, stay as recorded whatever a flag changes");
    std::ranges::sort(table.notes);
    table.notes.erase(std::unique(table.notes.begin(), table.notes.end()), table.notes.end());
    return table;
}

}  // namespace flagsweep

#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compile/options.hpp"
#include "plan/steps.hpp"
#include "plan/variants.hpp"

namespace flagsweep {
namespace {

using FileDigests = std::map<std::filesystem::path, Digest>;

bool is_library_name(const std::string& name) {
    return runs_on_host(name) || name == "cublas" || name == "cublas_tf32";
}

SourceSnapshot read_source(const Config& config, const KernelConfig& kernel,
                           const std::vector<Variant>& variants) {
    std::vector<std::filesystem::path> include_dirs;
    for (const Text& folder : kernel.include_dirs) {
        include_dirs.push_back(config.resolve(folder.value));
        if (!std::filesystem::is_directory(include_dirs.back()))
            throw InputError(folder.position,
                             fmt::format("there is no folder '{}'", include_dirs.back().string()));
    }
    std::vector<std::string> options;
    std::set<std::string> seen;
    for (const Variant& variant : variants)
        std::ranges::copy_if(variant.options, std::back_inserter(options),
                             [&](const auto& option) { return seen.insert(option).second; });
    return snapshot_source(config.resolve(kernel.source->value), kernel.source->position, include_dirs,
                           options);
}

/// The compiler would take one of the two values, and the row would be named after the other.
void refuse_twice_defined(const KernelConfig& kernel, const std::vector<Variant>& variants) {
    std::vector<Axis> defines = kernel.defines;
    for (const LaunchConfig& launch : kernel.launches)
        defines.insert(defines.end(), launch.defines.begin(), launch.defines.end());
    for (const Variant& variant : variants) {
        for (const std::string& macro : option_values(variant.options, "define-macro")) {
            for (const Axis& define : defines) {
                if (macro.substr(0, macro.find('=')) == define.name.value)
                    throw InputError(
                        define.name.position,
                        fmt::format("'{}' is a define, and the variant '{}' has -D{} too; keep one of them",
                                    define.name.value, variant.label, macro));
            }
        }
    }
}

/// A label as the tables print it, or any spelling of its options.
std::string gate_label(const Text& label, const std::vector<std::string>& fixed) {
    try {
        return is_library_name(label.value) ? label.value : label_of(label, fixed);
    } catch (const InputError&) {
        return label.value;
    }
}

/// What is allowed, and would mislead if it went unsaid.
void add_cautions(const KernelConfig& kernel, const KernelPlan& plan, std::vector<std::string>& notes) {
    const auto is_gated = [&](const Variant& variant) {
        return std::ranges::count(plan.gate, variant.label) > 0;
    };
    if (!plan.gate.empty() && !plan.variants.empty() && std::ranges::none_of(plan.variants, is_gated))
        notes.push_back(fmt::format("{}: 'gate' names no variant of '{}', so none of them can miss it",
                                    to_string(kernel.name.position), kernel.name.value));
    for (const Argument& argument : kernel.arguments) {
        if (argument.role == Role::in &&
            std::ranges::count(kernel.swap, argument.name.value, &Text::value) > 0)
            notes.push_back(
                fmt::format("{}: 'swap' leaves each step's result in the buffer that the step read; '{}' is "
                            "checked only with role = \"inout\"",
                            to_string(argument.name.position), argument.name.value));
    }
}

KernelPlan plan_kernel(const Config& config, const KernelConfig& kernel, std::vector<std::string>& notes) {
    KernelPlan plan{.name = kernel.name};
    if (kernel.source) {
        plan.variants = expand_variants(config, kernel, notes);
        refuse_twice_defined(kernel, plan.variants);
        plan.source = read_source(config, kernel, plan.variants);
    }
    if (!config.gate && !plan.variants.empty()) plan.gate = {plan.variants.front().label};
    for (const Text& label : config.gate.value_or(std::vector<Text>{}))
        plan.gate.push_back(gate_label(label, fixed_options(kernel, notes)));
    add_cautions(kernel, plan, notes);
    return plan;
}

void name_case(const AxisPoint& point, Case& planned) {
    planned.name = planned.kernel->name.value;
    const auto add = [&](std::string_view prefix, const NamedTexts& axes) {
        for (const auto& [name, value] : axes) {
            planned.name += fmt::format(" {}={}", name, value);
            planned.axes.emplace_back(fmt::format("{}.{}", prefix, name), value);
        }
    };
    add("param", point.params);
    add("define", point.defines);
    add("init", point.varying_inits);
}

Case plan_case(const CaseSource& source, const std::shared_ptr<const KernelPlan>& kernel) {
    Case planned{.kernel = kernel, .scope = source.point.scope};
    name_case(source.point, planned);
    try {
        for (const auto step :
             {plan_scalars, plan_buffers, plan_references, plan_workload, plan_libraries, plan_tolerance})
            step(source, planned);
    } catch (const InputError& error) {
        if (planned.axes.empty()) throw;
        throw InputError(error.position(), fmt::format("{} (in the case '{}')", error.cause(), planned.name));
    }
    return planned;
}

std::vector<Case> plan_cases(const Config& config, const KernelConfig& kernel, FileDigests& digests,
                             std::vector<std::string>& notes) {
    const auto shared = std::make_shared<const KernelPlan>(plan_kernel(config, kernel, notes));
    std::vector<Case> cases;
    for (const AxisPoint& point : expand_axes(kernel))
        cases.push_back(plan_case({config, kernel, point, digests}, shared));
    return cases;
}

/// A gate that names no row would pass every run.
void check_gate(const std::vector<Text>& gate, const std::vector<Case>& cases) {
    std::vector<bool> matched(gate.size());
    std::set<std::string> labels;
    const KernelPlan* last_kernel = nullptr;
    for (const Case& planned : cases) {
        std::set<std::string> own(planned.libraries.begin(), planned.libraries.end());
        if (std::exchange(last_kernel, planned.kernel.get()) != planned.kernel.get()) {
            for (const Variant& variant : planned.kernel->variants) own.insert(variant.label);
        }
        for (std::size_t index = 0; index < gate.size(); ++index)
            matched[index] = matched[index] || own.contains(planned.kernel->gate[index]);
        labels.merge(own);
    }
    for (std::size_t index = 0; index < gate.size(); ++index) {
        if (matched[index]) continue;
        throw InputError(
            gate[index].position,
            fmt::format("'gate' names '{}', which is not among the variants{}", gate[index].value,
                        spelling_hint(gate[index].value, {labels.begin(), labels.end()})));
    }
}

void check_kernel_names(const Config& config, const std::vector<std::string>& wanted) {
    std::vector<std::string> names;
    names.reserve(config.kernels.size());
    for (const KernelConfig& kernel : config.kernels) names.push_back(kernel.name.value);
    for (const std::string& name : wanted) {
        if (std::ranges::count(names, name) > 0) continue;
        const std::string hint = spelling_hint(name, names);
        throw InputError(
            {config.path},
            fmt::format("no kernel is named '{}'{}", name,
                        hint.empty() ? fmt::format("; the kernels are {}", fmt::join(names, ", ")) : hint));
    }
}

}  // namespace

bool is_selected(const Case& planned, const std::vector<std::string>& kernels) {
    return kernels.empty() || std::ranges::count(kernels, planned.kernel->name.value) > 0;
}

Plan make_plan(const Config& config, const std::vector<std::string>& kernels) {
    check_kernel_names(config, kernels);
    Plan plan;
    FileDigests digests;
    bool complete = true;
    for (const KernelConfig& kernel : config.kernels) {
        try {
            std::ranges::move(plan_cases(config, kernel, digests, plan.notes),
                              std::back_inserter(plan.cases));
        } catch (const InputError&) {
            if (kernels.empty() || std::ranges::count(kernels, kernel.name.value) > 0) throw;
            complete = false;
        }
    }
    if (config.gate && complete) check_gate(*config.gate, plan.cases);
    std::set<std::string> said;
    std::erase_if(plan.notes, [&](const std::string& note) { return !said.insert(note).second; });
    return plan;
}

}  // namespace flagsweep

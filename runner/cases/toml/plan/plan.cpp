#include "cases/toml/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cases/toml/plan/size.hpp"
#include "cases/toml/plan/steps.hpp"
#include "cases/toml/plan/variants.hpp"
#include "model/row.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/options.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/source/excerpt.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_notes = 100;

bool is_library_name(const std::string& name) {
    return runs_on_host(name) || name == "cublas" || name == "cublas_tf32" || name == perturbed_library;
}

SourceSnapshot read_source(const Config& config, const KernelConfig& kernel, const Text& source,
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
    // nvcc reads the file itself.
    const bool is_excerpt = !kernel.made_from.empty() && kernel.compiler == Compiler::nvrtc &&
                            source.value == kernel.source->value;
    const auto file = config.resolve(source.value);
    SourceSnapshot snapshot = is_excerpt
                                  ? snapshot_excerpt(file, config.resolve(kernel.made_from.front().value),
                                                     source.position, include_dirs, options)
                                  : snapshot_source(file, source.position, include_dirs, options);
    if (kernel.compiler == Compiler::nvcc) choose_nvcc(snapshot);
    return snapshot;
}

void refuse_what_needs_source(const KernelConfig& kernel) {
    const auto refuse_defines = [](const std::vector<Axis>& defines) {
        if (!defines.empty())
            throw InputError(
                defines.front().name.position,
                "a define cannot change PTX; for a value that only the config reads, use 'params'");
    };
    refuse_defines(kernel.defines);
    for (const LaunchConfig& launch : kernel.launches) refuse_defines(launch.defines);
    for (const ReferenceConfig& reference : kernel.references)
        if (reference.form == ReferenceConfig::Form::promote)
            throw InputError(reference.position,
                             "'promote' needs CUDA source, and this kernel is given as PTX; use 'shadow', a "
                             "formula or a file");
}

/// In the order of their names, which are their options.
void add_study_ptx(const Config& config, const KernelConfig& kernel, SourceSnapshot& source) {
    std::set<std::filesystem::path> files;
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator(config.resolve(kernel.study_ptx->value), absent))
        if (entry.path().extension() == ".ptx") files.insert(entry.path());
    const SourcePosition& named_at = kernel.study_ptx->position;
    std::vector<std::string> dropped;
    for (const auto& file : files)
        add_given_ptx(source, file, named_at, variant_of(kernel, {file.stem(), named_at}, dropped).options);
}

/// Triton's own options are written as macros, and are shown under their own names.
void name_tritons_options(Variant& variant) {
    variant.label = replace_all(' ' + variant.label, " D", " ").substr(1);
    const auto macros =
        std::ranges::find(variant.other_flags, "define-macro", &NamedTexts::value_type::first);
    if (macros == variant.other_flags.end()) return;
    variant.other_flags.erase(macros);
    for (const std::string& macro : option_values(variant.options, "define-macro")) {
        const std::size_t sign = std::min(macro.find('='), macro.size());
        variant.other_flags.emplace_back(macro.substr(0, sign),
                                         macro.substr(std::min(sign + 1, macro.size())));
    }
}

/// Unless the config lists variants, they are those that the files and `ptxas` can give.
void plan_given_ptx(const Config& config, KernelConfig kernel, Sources& plan,
                    std::vector<std::string>& notes) {
    refuse_what_needs_source(kernel);
    for (const Text& other : further_sources(kernel))
        throw InputError(other.position, "a kernel that is given as PTX has one source");
    SourceSnapshot& source = plan.files.emplace_back();
    VariantChoice possible;
    for (const auto& [line, file] : kernel.given_ptx) {
        const auto options = variant_of(kernel, line, notes).options;
        if (std::ranges::count(source.given_ptx, options, [](const auto& given) { return given.first; }) > 0)
            throw InputError(line.position,
                             fmt::format("an earlier file is for the same options as '{}'", line.value));
        add_given_ptx(source, config.resolve(file.value), file.position, options);
        possible.lines.push_back(line);
    }
    const Text unfused{"-fmad=false", kernel.source->position};
    if (source.given_ptx.size() == 1 && variant_of(kernel, possible.lines[0], notes).flags.fmad &&
        !given_ptx_for(source, variant_of(kernel, unfused, notes).options).empty())
        possible.lines.push_back(unfused);
    if (!kernel.variants && !config.variants) kernel.variants = possible;
    plan.variants = expand_variants(config, kernel, notes);
    if (kernel.framework == Framework::triton) std::ranges::for_each(plan.variants, name_tritons_options);
    if (kernel.study_ptx) add_study_ptx(config, kernel, source);
    for (const Text& file : kernel.made_from) add_origin(source, config.resolve(file.value), file.position);
    const auto impossible = std::ranges::count_if(plan.variants, [&](const Variant& variant) {
        return given_ptx_for(source, variant.options).empty();
    });
    if (impossible > 0 && kernel.framework == Framework::none)
        notes.push_back(fmt::format(
            "{}: '{}' is given as PTX, which {} cannot change; such rows are 'unsupported'",
            to_string(kernel.source->position), kernel.name.value, count_of(impossible, "variant")));
}

/// The compiler would take one of the two values, and the row would be named after the other.
void refuse_twice_defined(const KernelConfig& kernel, const std::vector<Variant>& variants) {
    std::map<std::string, const Text*> defines;
    for (const Axis& define : kernel.defines) defines.emplace(define.name.value, &define.name);
    for (const LaunchConfig& launch : kernel.launches)
        for (const Axis& define : launch.defines) defines.emplace(define.name.value, &define.name);
    for (const Variant& variant : variants) {
        for (const std::string& macro : option_values(variant.options, "define-macro")) {
            const auto define = defines.find(macro.substr(0, macro.find('=')));
            if (define == defines.end()) continue;
            throw InputError(
                define->second->position,
                fmt::format("'{}' is a define, and the variant '{}' has -D{} too; keep one of them",
                            define->first, variant.label, macro));
        }
    }
}

/// A label as the tables print it, or any spelling of its options.
std::string gate_label(const Text& label, const std::vector<std::string>& fixed, Compiler compiler) {
    try {
        return is_library_name(label.value) ? label.value : label_of(label, fixed, compiler);
    } catch (const InputError&) {
        return label.value;
    }
}

/// What is allowed, and would mislead if it went unsaid.
void add_cautions(const KernelConfig& kernel, const Sources& plan, std::vector<std::string>& notes) {
    const std::set<std::string_view> gate(plan.gate.begin(), plan.gate.end());
    const auto is_gated = [&](const Variant& variant) { return gate.contains(variant.label); };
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

Sources plan_kernel(const Config& config, const KernelConfig& kernel, std::vector<std::string>& notes) {
    Sources plan{.name = kernel.name.value,
                 .named_at = kernel.name.position,
                 .recorded_fault = kernel.recorded_fault,
                 .framework = kernel.framework};
    if (kernel.compiler == Compiler::ptx) {
        plan_given_ptx(config, kernel, plan, notes);
    } else if (kernel.source) {
        plan.variants = expand_variants(config, kernel, notes);
        refuse_twice_defined(kernel, plan.variants);
        plan.files = {read_source(config, kernel, *kernel.source, plan.variants)};
        for (const Text& source : further_sources(kernel))
            plan.files.push_back(read_source(config, kernel, source, plan.variants));
    }
    if (!config.gate && !plan.variants.empty()) plan.gate = {plan.variants.front().label};
    if (config.gate) {
        const std::vector<std::string> fixed = fixed_options(kernel, notes);
        for (const Text& label : *config.gate) plan.gate.push_back(gate_label(label, fixed, kernel.compiler));
    }
    add_cautions(kernel, plan, notes);
    return plan;
}

void name_case(const AxisPoint& point, Case& planned) {
    planned.name = planned.kernel->name;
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

Case plan_case(CaseSource source, const std::shared_ptr<const Sources>& kernel) {
    Case planned{.kernel = kernel};
    name_case(source.point, planned);
    try {
        for (const auto step :
             {plan_scalars, plan_buffers, plan_references, plan_workload, plan_libraries, plan_tolerance})
            step(source, planned);
    } catch (const InputError& error) {
        if (planned.axes.empty()) throw;
        throw InputError(error.position(), fmt::format("{} (in the case '{}')", error.cause(), planned.name));
    }
    planned.axes.shrink_to_fit();
    planned.buffers.shrink_to_fit();
    planned.workload.buffers.shrink_to_fit();
    return planned;
}

void plan_cases(const Config& config, const KernelConfig& kernel, InputCache& inputs, Plan& plan) {
    const auto shared = std::make_shared<const Sources>(plan_kernel(config, kernel, plan.notes));
    for_each_axis_point(kernel, [&](const AxisPoint& point) {
        plan.cases.push_back(plan_case({config, kernel, point, inputs}, shared));
        for (const Buffer& buffer : plan.cases.back().buffers) {
            if (!buffer.rounding.empty())
                plan.notes.push_back(
                    fmt::format("{}: {}, so the reference file may be the result of other inputs",
                                to_string(plan.cases.back().position_of(buffer)), buffer.rounding));
        }
    });
}

/// A gate that names no row would pass every run.
void check_gate(const std::vector<Text>& gate, const std::vector<Case>& cases) {
    std::vector<bool> matched(gate.size());
    std::set<std::string> labels;
    for (auto planned = cases.begin(); planned != cases.end();) {
        const Sources& kernel = *planned->kernel;
        std::set<std::string> own;
        for (const Variant& variant : kernel.variants) own.insert(variant.label);
        for (; planned != cases.end() && planned->kernel.get() == &kernel; ++planned)
            own.insert(planned->libraries.begin(), planned->libraries.end());
        for (std::size_t index = 0; index < gate.size(); ++index)
            matched[index] = matched[index] || own.contains(kernel.gate[index]);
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

bool is_named(const std::string& kernel, const std::vector<std::string>& kernels) {
    return kernels.empty() || std::ranges::count(kernels, kernel) > 0;
}

void drop_repeated_and_excess(std::vector<std::string>& notes) {
    std::set<std::string> said;
    std::erase_if(notes, [&](const std::string& note) { return !said.insert(note).second; });
    if (notes.size() <= most_notes) return;
    notes[most_notes] = "and " + count_of(notes.size() - most_notes, "more note");
    notes.resize(most_notes + 1);
}

}  // namespace

bool is_selected(const Case& planned, const std::vector<std::string>& kernels) {
    return is_named(planned.kernel->name, kernels);
}

Plan make_plan(const Config& config, const std::vector<std::string>& kernels) {
    check_kernel_names(config, kernels);
    Plan plan;
    std::set<const KernelConfig*> left_out;
    const auto attempt = [&](const KernelConfig& kernel, const auto& step) {
        const std::size_t cases_before = plan.cases.size();
        try {
            if (!left_out.contains(&kernel)) step();
        } catch (const InputError&) {
            if (is_named(kernel.name.value, kernels)) throw;
            left_out.insert(&kernel);
            plan.cases.resize(cases_before);
        }
    };
    PlanSize size;
    // The named kernels are counted first, so that the others cannot crowd them out.
    for (const bool named : {true, false}) {
        for (const KernelConfig& kernel : config.kernels)
            if (is_named(kernel.name.value, kernels) == named)
                attempt(kernel, [&] { size.add(config, kernel); });
    }
    plan.cases.reserve(size.cases());
    InputCache inputs(config, plan.notes);
    for (const KernelConfig& kernel : config.kernels)
        attempt(kernel, [&] { plan_cases(config, kernel, inputs, plan); });
    if (config.gate && left_out.empty()) check_gate(*config.gate, plan.cases);
    drop_repeated_and_excess(plan.notes);
    return plan;
}

}  // namespace flagsweep

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cases/toml/config/sections.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_axes = 1000;
constexpr std::size_t most_launches = 10'000;

/// A key written below a table's heading lands in that table, which surprises people.
void refuse_top_level_keys(const Table& table, const std::vector<std::string>& keys) {
    table.forbid(keys, "belongs at the top of the file, above every [table] heading");
}

std::vector<Axis> read_axes(const Field& list) {
    const Table table = list.table();
    list.require_at_most(most_axes, "keys");
    std::vector<Axis> axes;
    for (const Field& field : table.fields()) {
        Axis& axis = axes.emplace_back(Axis{.name = field.key()});
        for (const Field& item : field.nonempty_items()) axis.values.push_back(item.spelling());
    }
    return axes;
}

std::vector<Axis> read_named_axes(const std::optional<Field>& field) {
    if (!field) return {};
    auto axes = read_axes(*field);
    for (const Axis& axis : axes) {
        if (!is_identifier(axis.name.value))
            throw InputError(axis.name.position,
                             fmt::format("'{}' is not a name: use letters, digits and '_'", axis.name.value));
    }
    return axes;
}

std::vector<Expression> read_dimensions(const Field& field) {
    auto dimensions = field.expressions();
    if (dimensions.size() > 3) field.refuse("has at most 3 dimensions");
    return dimensions;
}

/// What `table` leaves out comes from `kernel`, which may be the same table.
LaunchConfig read_launch(const Table& table, const Table& kernel) {
    const auto inherited = [&](std::string_view key) {
        return table.find(key) ? table.find(key) : kernel.find(key);
    };
    const auto required = [&](std::string_view key) {
        return inherited(key) ? *inherited(key) : table.require(key, "a launch");
    };
    LaunchConfig launch{.entry = inherited("entry").value_or(required("name")).text(),
                        .grid = read_dimensions(required("grid")),
                        .block = read_dimensions(required("block"))};
    if (const auto field = inherited("dynamic_shared_bytes"))
        launch.dynamic_shared_bytes = field->expression();
    return launch;
}

CopyConfig read_copy(const Table& table) {
    table.allow_only({"from", "to", "from_offset", "to_offset", "bytes", "rows", "from_pitch", "to_pitch"},
                     "a copy");
    const auto number = [&](std::string_view key) { return table.optional_expression(key); };
    return {table.require("from", "a copy").text(),
            table.require("to", "a copy").text(),
            number("from_offset"),
            number("to_offset"),
            number("bytes"),
            number("rows"),
            number("from_pitch"),
            number("to_pitch")};
}

std::vector<Text> read_swaps(const Field& field) {
    std::vector<Text> names;
    for (const Field& pair : field.nonempty_items().front().is_list() ? field.items() : std::vector{field}) {
        if (pair.texts().size() != 2) pair.refuse("takes the names of two buffers, or a list of such pairs");
        for (const Text& name : pair.texts()) {
            if (std::ranges::count(names, name.value, &Text::value) > 0)
                pair.refuse(fmt::format("takes the names of two buffers, and names '{}' twice", name.value));
            names.push_back(name);
        }
    }
    return names;
}

std::vector<LaunchConfig> read_launches(const Table& kernel) {
    const auto list = kernel.find("launch");
    if (!list) return {read_launch(kernel, kernel)};
    list->require_at_most(most_launches, "launches");
    std::vector<LaunchConfig> launches;
    for (const Field& item : list->nonempty_items()) {
        const Table table = item.table();
        table.forbid({"reference", "tolerance", "steps", "swap", "libraries", "params"},
                     "belongs to the kernel: write it above the first [[kernel.launch]]");
        table.allow_only(
            {"entry", "grid", "block", "dynamic_shared_bytes", "defines", "args", "source", "copy"},
            "a launch");
        if (const auto copy = table.find("copy")) {
            table.allow_only({"copy"}, "a launch that is a copy");
            launches.push_back({.copy = read_copy(copy->table())});
            continue;
        }
        LaunchConfig& launch = launches.emplace_back(read_launch(table, kernel));
        if (const auto field = table.find("args")) launch.arguments = field->texts();
        if (const auto field = table.find("source")) launch.source = field->text();
        launch.defines = read_named_axes(table.find("defines"));
        for (const Axis& define : launch.defines) {
            if (define.values.size() > 1)
                throw InputError(define.name.position,
                                 "a launch's define takes one value; name a param to vary it");
        }
    }
    if (std::ranges::all_of(launches, [](const LaunchConfig& launch) { return launch.copy.has_value(); }))
        list->refuse("has only copies, and no kernel");
    return launches;
}

void read_kernel_axes(const Table& table, KernelConfig& kernel) {
    kernel.params = read_named_axes(table.find("params"));
    kernel.defines = read_named_axes(table.find("defines"));
    for (const Axis& define : kernel.defines) {
        const auto same_name = [&](const Axis& param) { return param.name.value == define.name.value; };
        if (std::any_of(kernel.params.begin(), kernel.params.end(), same_name))
            throw InputError(define.name.position,
                             fmt::format("'{}' is both a param and a define", define.name.value));
    }
    if (const auto field = table.find("cases")) {
        for (const Field& item : field->nonempty_items()) kernel.cases.push_back(read_named_axes(item));
    }
    if (const auto field = table.find("where")) kernel.where = field->expressions();
}

void read_kernel_checks(const Table& table, KernelConfig& kernel) {
    if (const auto field = table.find("reference")) {
        for (const Field& item : field->items()) kernel.references.push_back(read_reference(item.table()));
    }
    if (const auto field = table.find("libraries")) {
        for (const Field& item : field->items())
            item.choice({"cublas", "cublas_tf32", "blis", "serial", "perturbed"});
        kernel.libraries = field->texts();
    }
    if (const auto field = table.find("tolerance")) kernel.tolerance = read_tolerance(field->table());
}

void read_source(const Field& source, KernelConfig& kernel) {
    if (source.is_table()) {
        const Table table = source.table();
        for (const Field& file : table.fields()) kernel.given_ptx.emplace_back(file.key(), file.text());
        if (kernel.given_ptx.empty()) source.refuse("needs a PTX file for at least one variant");
        std::stable_partition(kernel.given_ptx.begin(), kernel.given_ptx.end(),
                              [](const auto& file) { return file.first.value.empty(); });
    } else if (source.text().value.ends_with(".ptx")) {
        kernel.given_ptx.emplace_back(Text{"", source.position()}, source.text());
    }
    kernel.source = kernel.given_ptx.empty() ? source.text() : kernel.given_ptx.front().second;
    if (!kernel.given_ptx.empty()) kernel.compiler = Compiler::ptx;
}

void read_origin(const Table& table, KernelConfig& kernel) {
    if (const auto field = table.find("framework"))
        kernel.framework =
            static_cast<Framework>(1 + field->choice({framework_names.begin(), framework_names.end()}));
    if (const auto field = table.find("made_from")) kernel.made_from = field->texts();
    if (const auto field = table.find("study_ptx")) {
        if (kernel.compiler != Compiler::ptx) field->refuse("needs a kernel that is given as PTX");
        kernel.study_ptx = field->text();
    }
}

}  // namespace

Compiler read_compiler(const Table& table, Compiler inherited) {
    const auto field = table.find("compiler");
    if (!field) return inherited;
    field->choice({"nvrtc", "nvcc"});
    return compiler_named(field->text().value);
}

std::optional<VariantChoice> read_variant_choice(const Table& table) {
    if (const auto flags = table.find("flags")) {
        table.forbid({"variants"}, "cannot stand beside 'flags': use one of them");
        refuse_top_level_keys(flags->table(), {"seed", "gate", "variants", "compiler"});
        return VariantChoice{.flags = read_axes(*flags)};
    }
    const auto variants = table.find("variants");
    if (!variants) return std::nullopt;
    VariantChoice choice;
    for (const Field& item : variants->nonempty_items()) choice.lines.push_back(item.text());
    return choice;
}

KernelConfig read_kernel(const Table& table, Compiler inherited) {
    refuse_top_level_keys(table, {"seed", "gate"});
    table.allow_only({"name",         "source",    "entry",    "params",   "defines",
                      "cases",        "where",     "grid",     "block",    "dynamic_shared_bytes",
                      "args",         "launch",    "steps",    "swap",     "reference",
                      "libraries",    "tolerance", "flags",    "variants", "options",
                      "include_dirs", "flops",     "bytes",    "compiler", "recorded_fault",
                      "framework",    "made_from", "study_ptx"},
                     "a kernel");
    const Field name = table.require("name", "a kernel");
    KernelConfig kernel{.name = name.text(),
                        .compiler = read_compiler(table, inherited),
                        .variants = read_variant_choice(table)};
    if (trim(kernel.name.value).empty()) name.refuse("must not be empty");
    if (const auto field = table.find("source")) {
        read_source(*field, kernel);
        kernel.launches = read_launches(table);
    } else if (table.find("grid") || table.find("entry") || table.find("launch")) {
        table.require("source", "a kernel that is launched");
    }
    if (const auto field = table.find("options")) kernel.options = field->texts();
    if (const auto field = table.find("include_dirs")) kernel.include_dirs = field->texts();
    read_origin(table, kernel);
    read_kernel_axes(table, kernel);
    kernel.arguments = read_arguments(table.require("args", "a kernel"));
    if (const auto field = table.find("recorded_fault")) kernel.recorded_fault = field->text().value;
    kernel.steps = table.optional_expression("steps");
    if (const auto field = table.find("swap")) kernel.swap = read_swaps(*field);
    read_kernel_checks(table, kernel);
    kernel.flops = table.optional_expression("flops");
    kernel.bytes = table.optional_expression("bytes");
    return kernel;
}

}  // namespace flagsweep

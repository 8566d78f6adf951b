#include "cases/toml/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cases/toml/config/nesting.hpp"
#include "cases/toml/config/sections.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t largest_config_bytes = 16 << 20;

std::string line_of(std::string_view text, int number) {
    for (; number > 1 && text.find('\n') != std::string_view::npos; --number)
        text.remove_prefix(text.find('\n') + 1);
    return std::string(text.substr(0, text.find('\n')));
}

/// What people type that TOML does not take.
std::string syntax_hint(const std::string& line, std::string_view description) {
    const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
    const auto says = [&](std::string_view part) { return description.find(part) != std::string_view::npos; };
    if (has("“") || has("”") || has("‘") || has("’"))
        return "; the line has typographic quotes: use plain ones";
    if (has("\u00a0")) return "; the line has a no-break space: use a plain one";
    if (says("after '\\r'")) return "; save the file with LF or CRLF line endings";
    if (says("utf-8")) return "; save the file as UTF-8";
    if (says("escape sequence")) return "; write paths with '/'";
    if (has("True") || has("False")) return "; true and false are lower case";
    if (says("inline table") && says("'\\n'")) return "; a { } table must stay on one line";
    if (says("could not determine value type")) return "; words and expressions need quotes";
    return "";
}

toml::table parse_toml(const std::string& text, const std::string& file) {
    refuse_deep_nesting(text, file);
    try {
        return toml::parse(text, std::string(file));
    } catch (const toml::parse_error& error) {
        const auto line = static_cast<int>(error.source().begin.line);
        throw InputError(
            {file, line, static_cast<int>(error.source().begin.column)},
            std::string(error.description()) + syntax_hint(line_of(text, line), error.description()));
    }
}

double positive_number(const Field& field, const char* what) {
    const auto value = static_cast<double>(field.constant());
    if (!std::isfinite(value) || value <= 0) field.refuse(fmt::format("must be a positive {}", what));
    return value;
}

RunSettings read_run_settings(const Table& table) {
    table.allow_only({"timeout_s", "reference_timeout_s", "determinism_runs", "cold_l2", "timing_precision",
                      "timing_budget_s", "diagnosis_budget_s"},
                     "[run]");
    RunSettings run;
    const auto read_positive = [&](const char* key, double& value, const char* what) {
        if (const auto field = table.find(key)) value = positive_number(*field, what);
    };
    read_positive("timeout_s", run.timeout_s, "number of seconds");
    run.reference_timeout_s = 10 * run.timeout_s;
    read_positive("reference_timeout_s", run.reference_timeout_s, "number of seconds");
    read_positive("timing_budget_s", run.timing_budget_s, "number of seconds");
    read_positive("timing_precision", run.timing_precision, "fraction, such as 0.001");
    if (const auto field = table.find("diagnosis_budget_s"))
        run.diagnosis_budget_s =
            field->constant() == 0 ? 0 : positive_number(*field, "number of seconds, or 0");
    if (const auto field = table.find("determinism_runs"))
        run.determinism_runs = static_cast<int>(field->whole_number(1, 10000));
    if (const auto field = table.find("cold_l2")) run.cold_l2 = field->boolean();
    return run;
}

std::vector<KernelConfig> read_kernels(const Field& list, Compiler compiler) {
    std::vector<KernelConfig> kernels;
    std::map<std::string, int> lines_by_name;
    for (const Field& field : list.nonempty_items()) {
        const Table table = field.table();
        const KernelConfig& kernel = kernels.emplace_back(read_kernel(table, compiler));
        const auto [earlier, is_new] = lines_by_name.emplace(kernel.name.value, kernel.name.position.line);
        if (!is_new)
            throw InputError(kernel.name.position, fmt::format("the kernel on line {} is already named '{}'",
                                                               earlier->second, kernel.name.value));
    }
    return kernels;
}

}  // namespace

std::filesystem::path Config::resolve(const std::string& relative) const {
    std::string portable = relative;
    if (!std::filesystem::exists(path.parent_path() / portable))
        std::replace(portable.begin(), portable.end(), '\\', '/');
    return path.parent_path() / portable;
}

Compiler compiler_named(std::string_view name) { return name == "nvcc" ? Compiler::nvcc : Compiler::nvrtc; }

void replace_compiler(Config& config, Compiler compiler) {
    for (KernelConfig& kernel : config.kernels)
        if (kernel.compiler != Compiler::ptx) kernel.compiler = compiler;
}

Config parse_config(std::string text, const std::filesystem::path& path) {
    Config config{.path = path, .text = decode_text(std::move(text))};
    const toml::table document = parse_toml(config.text, path);
    const Table top(document, {path, 1, 1});
    top.allow_only({"recording", "seed", "gate", "flags", "variants", "run", "kernel", "compiler"},
                   "the config");
    if (const auto field = top.find("seed"))
        config.seed =
            static_cast<std::uint64_t>(field->whole_number(0, std::numeric_limits<std::uint64_t>::max()));
    if (const auto field = top.find("gate")) config.gate = field->texts();
    if (const auto field = top.find("run")) config.run = read_run_settings(field->table());
    config.variants = read_variant_choice(top);
    if (!top.find("kernel")) throw InputError(top.position(), "the config has no [[kernel]] table");
    if (const auto field = top.find("recording")) {
        const Field format = field->table().require("format", "[recording]");
        if (format.whole_number(1, INT32_MAX) > recording_format)
            format.refuse(fmt::format("is newer than this flagsweep, which reads recordings up to {}",
                                      recording_format));
        field->table().allow_only({"format"}, "[recording]");
        config.is_recording = true;
    }
    config.kernels = read_kernels(top.require("kernel", "the config"), read_compiler(top, Compiler::nvrtc));
    return config;
}

Config load_config(const std::filesystem::path& path) {
    require_file(path, {});
    if (path.extension() == ".cu" || path.extension() == ".cuh")
        throw InputError({path}, "this is a kernel, not a config; `flagsweep init` writes a config for it");
    if (const auto size = std::filesystem::file_size(path); size > largest_config_bytes)
        throw InputError(
            {path}, fmt::format("this file has {}, and a config may have {}; put data in a .npy "
                                "or .csv file",
                                format_bytes(static_cast<double>(size)), format_bytes(largest_config_bytes)));
    return parse_config(read_file(path), path);
}

}  // namespace flagsweep

#include "cases/toml/init/init.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"
#include "cases/toml/config/toml_text.hpp"
#include "cases/toml/init/arguments.hpp"
#include "cases/toml/init/survey.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/toolchain.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view starter_heading =
    R"(# Names and types are the kernel's own. Sizes, the launch shape, roles and inputs are guesses: check them.
# With a program that runs, `flagsweep record -- ./program` takes the real ones, and needs no guess.
# Paths are relative to this file.

# All 32 combinations of the five floating-point flags run. To run fewer, list them, baseline first:
# variants = ["", "-fmad=false", "-use_fast_math"]
)";

std::string toml_table(const NamedValues& values) {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : values) {
        const bool is_number = value.find_first_not_of("0123456789") == std::string::npos;
        pairs.push_back(name + " = " + (is_number ? value : toml_string(value)));
    }
    return "{ " + join(pairs, ", ") + " }";
}

double product_of(const std::vector<std::string>& numbers) {
    double product = 1;
    for (const std::string& number : numbers) product *= std::max(std::atof(number.c_str()), 1.0);
    return product;
}

/// Those of the file's own launch, or else small enough that 4096 elements hold a matrix or a tensor of them.
NamedValues size_values(const KernelSurvey& kernel, const StarterArguments& arguments) {
    const std::size_t count = arguments.sizes.size();
    const bool is_flat = kernel.is_flat;
    const double threads =
        kernel.site.grid.empty() ? 1 : product_of(kernel.site.grid) * product_of(kernel.site.block);
    const std::string flat_length = threads > 1 ? fmt::format("{:.0f}", threads) : "1024";
    NamedValues values;
    std::vector<std::string> sizes;
    for (std::size_t index = 0; index < count; ++index) {
        sizes.push_back(!arguments.given_sizes[index].empty()      ? arguments.given_sizes[index]
                        : count == 1 && is_flat                    ? flat_length
                        : count <= 3 && kernel.grid_dimensions < 3 ? "64"
                                                                   : "8");
        values.emplace_back(arguments.sizes[index], sizes.back());
    }
    // Enough for a matrix of the two largest sizes, and for an element a thread.
    std::ranges::sort(sizes, std::greater<>(),
                      [](const std::string& size) { return std::atof(size.c_str()); });
    sizes.resize(std::min<std::size_t>(count, 2));
    const double side = count == 0 ? 1 : product_of({sizes.front()});
    const double elements = std::max(
        {4096.0, threads, side <= 4096 ? side * side : std::min(product_of(sizes), std::max(side, 0x1p24))});
    if (!arguments.side.empty()) values.emplace_back(arguments.side, "64");
    if (!arguments.side.empty() && !arguments.uses_length) return values;
    if (count == 0 || arguments.length != arguments.sizes[0])
        values.emplace_back(arguments.length,
                            count == 0 && is_flat ? flat_length : fmt::format("{:.0f}", elements));
    return values;
}

/// The define or template parameter that seems to give the block's width, else a usual width.
std::string block_width(const KernelSurvey& kernel) {
    const bool is_flat = kernel.block_dimensions == 1;
    for (const auto* values : {&kernel.defines, &kernel.template_values}) {
        for (const auto& [name, value] : *values) {
            const bool names_block =
                starts_with_one_of(name, "BLOCK block Block THREADS NUM_THREADS threads");
            const bool names_tile = starts_with_one_of(name, "TILE tile Tile");
            if (is_flat ? names_block && value != "16"
                        : (names_block || names_tile) && is_one_of(value, "8 16 32"))
                return name;
        }
    }
    if (!is_flat)
        return kernel.block_dimensions == 2 && (kernel.most_threads == 0 || kernel.most_threads >= 256) ? "16"
                                                                                                        : "4";
    return std::to_string(kernel.most_threads > 0 ? std::min(kernel.most_threads, 256) : 256);
}

std::string launch_lines(const KernelSurvey& kernel, const StarterArguments& arguments) {
    const LaunchSite& site = kernel.site;
    const std::string width = site.block.empty() ? block_width(kernel) : site.block.front();
    const bool is_flat = kernel.is_flat;
    std::vector<std::string> grid;
    for (std::size_t axis = 0; axis < static_cast<std::size_t>(kernel.grid_dimensions); ++axis) {
        const auto& sizes = arguments.sizes;
        const bool has_tensors = !arguments.side.empty();
        const std::string extent = has_tensors     ? arguments.side
                                   : is_flat       ? arguments.length
                                   : sizes.empty() ? "64"
                                                   : sizes[std::min(axis, sizes.size() - 1)];
        grid.push_back(static_cast<int>(axis) < kernel.block_dimensions
                           ? toml_string(fmt::format("ceil_div({}, {})", extent,
                                                     axis < site.block.size() ? site.block[axis] : width))
                       : has_tensors ? toml_string(extent)
                                     : "1");
    }
    const bool is_number = width.find_first_not_of("0123456789") == std::string::npos;
    const std::vector block(kernel.block_dimensions, is_number ? width : toml_string(width));
    const auto list = [](const std::vector<std::string>& items) {
        return items.size() == 1 ? items[0] : "[" + join(items, ", ") + "]";
    };
    std::string text = fmt::format("grid = {}\nblock = {}\n",
                                   list(site.grid.empty() || site.block.empty() ? grid : site.grid),
                                   list(site.block.empty() ? block : site.block));
    if (kernel.has_dynamic_shared)
        text += fmt::format("dynamic_shared_bytes = {}  # for the extern __shared__ array\n",
                            site.shared_bytes.empty() ? "8192" : site.shared_bytes);
    return text;
}

std::string usual_tolerance(ElementType type, std::string_view column) {
    if (!traits(type).is_float) return "tolerance = { diff_count = 0 }";
    return fmt::format("tolerance = {{ {} = {} }}", column, usual_relative_tolerance(type));
}

/// The kernel's tolerance suits its first output, and an output of another type gets its own.
std::string tolerance_lines(const StarterArguments& arguments, std::string_view column) {
    const std::string common = usual_tolerance(
        arguments.outputs.empty() ? ElementType::f32 : arguments.outputs.front().second, column);
    std::string text = common + "\n";
    for (const auto& [name, type] : arguments.outputs)
        if (const std::string own = usual_tolerance(type, column); own != common)
            text += fmt::format("# and in args, for the {} output {}: {}\n", to_string(type), name, own);
    return text;
}

std::string reference_lines(const KernelSurvey& kernel, const StarterArguments& arguments) {
    std::string obstacle = kernel.promotion_obstacle;
    const auto is_f32 = [](const auto& output) { return output.second == ElementType::f32; };
    const auto is_f64 = [](const auto& output) { return output.second == ElementType::f64; };
    if (std::ranges::none_of(arguments.outputs, is_f32) &&
        (obstacle.empty() || std::ranges::none_of(arguments.outputs, is_f64)))
        obstacle = "No output is f32, so promotion to f64 gives no reference.";
    if (obstacle.empty() && arguments.has_raw_data)
        obstacle = "A struct has fields of several types, which promotion to f64 cannot widen.";
    if (obstacle.empty())
        return "reference = { op = \"promote\" }  # the same kernel in f64\n# " +
               tolerance_lines(arguments, "rel_l2_err");
    return fmt::format(
        "# {}\n# Variants are still compared with each other. For errors, give a formula or a file:\n"
        "# reference = {{ output = \"{}\", expr = \"2 * x\" }}\n"
        "# Or let the emulator work out the true values, if the case is small:\n"
        "# reference = {{ op = \"shadow\" }}\n# Without one, limit the change:\n# {}",
        obstacle, arguments.outputs.empty() ? "y" : arguments.outputs.front().first,
        tolerance_lines(arguments, "diff_rel_l2_err"));
}

std::string kernel_section(const KernelSurvey& kernel, const std::string& name,
                           const std::string& source_lines) {
    const StarterArguments arguments = starter_arguments(kernel);
    std::string text = fmt::format("\n[[kernel]]\nname = {}\n{}", toml_string(name), source_lines);
    if (kernel.entry != name) text += fmt::format("entry = {}\n", toml_string(kernel.entry));
    NamedValues params = kernel.template_values;
    for (auto& size : size_values(kernel, arguments)) params.push_back(std::move(size));
    text += fmt::format("params = {}  # a list of values runs each\n", toml_table(params));
    if (!kernel.defines.empty())
        text += fmt::format("defines = {}  # macros that the source needs; the values are guesses\n",
                            toml_table(kernel.defines));
    text += launch_lines(kernel, arguments);
    if (!arguments.lines.empty()) text += fmt::format("args = [\n{}\n]\n", join(arguments.lines, "\n"));
    return text + reference_lines(kernel, arguments);
}

}  // namespace

std::string starter_config(const std::filesystem::path& source, const std::string& entry,
                           const std::vector<std::filesystem::path>& include_dirs, Compiler compiler) {
    if (source.extension() == ".ptx")
        throw InputError({source}, "init reads CUDA source; PTX does not name its parameters");
    SourceSnapshot snapshot = snapshot_source(source, {}, include_dirs, {});
    std::string source_lines = fmt::format("source = {}\n", toml_string(source));
    if (compiler == Compiler::nvcc) {
        choose_nvcc(snapshot);
        source_lines += "compiler = \"nvcc\"\n";
    }
    std::vector<std::string> dirs;
    dirs.reserve(include_dirs.size());
    for (const auto& dir : include_dirs) dirs.push_back(toml_string(dir));
    if (!dirs.empty()) source_lines += fmt::format("include_dirs = [{}]\n", join(dirs, ", "));

    std::vector<SurveyOutcome> outcomes;
    try {
        outcomes = survey_kernels(snapshot, entry);
    } catch (const VariantFailure& failure) {
        throw InputError(with_advice_on_compiler(failure, compiler).what());
    }
    std::string text(starter_heading);
    std::string first_failure;
    NameSet names;
    for (const auto& [each, type, result] : outcomes) {
        if (const auto* failure = std::get_if<VariantFailure>(&result)) {
            const std::string cause = with_advice_on_compiler(*failure, compiler).what();
            if (first_failure.empty()) first_failure = cause;
            text += fmt::format("\n# Kernel {}{} is left out: {}\n", each, type.empty() ? "" : " for " + type,
                                cause);
            continue;
        }
        const auto& kernel = std::get<KernelSurvey>(result);
        const auto scalar = parse_value_type(type);
        const std::string stem =
            scalar ? fmt::format("{}_{}", kernel.name, to_string(scalar->element)) : kernel.name;
        std::string name = stem;
        for (int number = 2; !names.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
        text += kernel_section(kernel, name, source_lines);
    }
    if (outcomes.empty()) throw InputError({source}, "the file has no __global__ function");
    if (names.empty()) throw InputError(first_failure);
    return text;
}

}  // namespace flagsweep

#include "cases/toml/plan/plan.hpp"
#include "engine/memory.hpp"
#include "fuzz/targets/targets.hpp"

namespace flagsweep::fuzz {
namespace {

void rename_data_files(std::vector<Argument>& arguments) {
    for (Argument& argument : arguments) {
        if (argument.file) argument.file->value = "data.csv";
        rename_data_files(argument.fields);
    }
}

/// Random text must name no file to read and no option for NVRTC, and two values show all that an axis can.
void make_harmless(Config& parsed) {
    parsed.variants = VariantChoice{.lines = {{""}, {"-ftz=true"}}};
    parsed.gate.reset();
    for (KernelConfig& kernel : parsed.kernels) {
        if (kernel.source) kernel.source->value = "empty.cu";
        kernel.variants.reset();
        kernel.options.clear();
        kernel.include_dirs.clear();
        rename_data_files(kernel.arguments);
        for (ReferenceConfig& reference : kernel.references) reference.file.value = "data.csv";
        for (auto* axes : {&kernel.params, &kernel.defines})
            for (Axis& axis : *axes) axis.values.resize(std::min<std::size_t>(axis.values.size(), 2));
    }
}

}  // namespace

void config(std::string_view input) {
    static const auto folder =
        (scratch_file("empty.cu", ""), scratch_file("data.csv", "1.5,2\n3,4\n").parent_path());
    try {
        Config parsed = parse_config(std::string(input), folder / "k.toml");
        make_harmless(parsed);
        for (const Case& planned : make_plan(parsed).cases) memory_need(planned);
    } catch (const InputError& error) {
        require(!error.position().file.empty() && error.position().line > 0, "a refusal names file and line");
    }
}

}  // namespace flagsweep::fuzz

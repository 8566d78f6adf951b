#include "fuzz/targets/targets.hpp"
#include "toolchain/promote/promote.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/source/render.hpp"
#include "toolchain/source/standard_library.hpp"

namespace flagsweep::fuzz {
namespace {

/// All that happens to a source before NVRTC sees it.
void prepare_for_nvrtc(const CompileRequest& request) {
    const Unit unit = preprocess(request);
    const Outline outline = outline_of(unit.tokens);
    for (const Declaration& declaration : outline.declarations)
        require(declaration.range.end <= unit.tokens.size(), "a declaration ends within its file");
    std::vector<Tokens> expressions;
    for (const Declaration* kernel : kernels_of(outline)) {
        for (const TokenSpan parameter : split_list(kernel->parameters.in(unit.tokens)))
            parameter_name(parameter);
        accepted<VariantFailure>(
            [&] { expressions.push_back(find_kernel(unit, outline, kernel->name()).expression); });
    }
    accepted<VariantFailure>([&] { find_variable(unit, outline, "taps"); });
    Selection selection = select_device_code(unit, outline, {.every_kernel = true});
    supply_standard_library(unit, selection);
    render(unit, selection.tokens);
    promote_to_double(unit, selection, expressions);
    render(unit, selection.tokens);
}

}  // namespace

void source(std::string_view input) {
    CompileRequest request{.defines = {{"TILE", "4"}}};
    if (!accepted<InputError>(
            [&] { request.source = snapshot_source(scratch_file("k.cu", input), {}, {}, {}); }))
        return;
    accepted<VariantFailure>([&] { prepare_for_nvrtc(request); });
}

}  // namespace flagsweep::fuzz

#include "toolchain/compiler.hpp"
#include "toolchain/marked_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"
#include "toolchain/architecture.hpp"
#include "toolchain/assemble.hpp"
#include "toolchain/cubin.hpp"
#include "toolchain/nvrtc/build.hpp"
#include "toolchain/promote/obstacles.hpp"
#include "toolchain/signature.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

/// The reference for an f64 output would have the kernel's own rounding. Compiling the source as it is
/// also reports its own mistakes as such.
void refuse_f64_outputs(CompileRequest request, const BuildHooks& hooks) {
    request.promote = false;
    request.ptx_only = true;
    const Signatures signatures = read_signatures(request, {}, hooks);
    for (std::size_t i = 0; i < request.entries.size(); ++i) {
        for (const auto& parameter : signatures.entries[i]) {
            if (!parameter.is_f64_output()) continue;
            const Unit unit = toolchain_for(request).read_source(request);
            const Outline outline = outline_of(unit.tokens);
            throw cannot_promote(
                unit.position(find_kernel(unit, outline, request.entries[i]).expression.front()),
                fmt::format("the kernel computes in f64 already: it can write through a '{}'",
                            parameter.name));
        }
    }
}

Resources most_needed(const Cubin& cubin, const NameSet& kernels) {
    Resources most;
    for (const auto& kernel : kernels) {
        const Resources needed = cubin.resources(kernel);
        most = {std::max(most.registers, needed.registers), std::max(most.shared_bytes, needed.shared_bytes),
                std::max(most.local_bytes, needed.local_bytes)};
    }
    return most;
}

Module unassembled(const CompileRequest& request, CompilerOutput output) {
    Module module{.ptx = std::move(output.ptx)};
    describe_ptxas(request.options, module);
    auto lowered = output.lowered_names.begin();
    for (const auto* names : {&request.entries, &request.symbols})
        for (const auto& name : *names) module.lowered_names[name] = *lowered++;
    return module;
}

}  // namespace

Module compile(const CompileRequest& request) { return compile(request, {}); }

Module compile(const CompileRequest& request, const BuildHooks& hooks) {
    if (request.promote) refuse_f64_outputs(request, hooks);
    CompilerOutput output = able_toolchain_for(request).build(request, hooks, {});
    if (request.marks_calls) output.ptx = with_marks_uncovered(output.ptx);
    if (request.ptx_only) return unassembled(request, std::move(output));
    if (output.cubin.empty() || output.ptx.empty())
        throw VariantFailure(
            Status::compile_error,
            fmt::format(
                "the compiler makes no machine code with {}; options such as -dlto leave that to a link step",
                join(request.options, " ")));
    Module module{
        .ptx = std::move(output.ptx), .cubin = std::move(output.cubin), .notes = std::move(output.notes)};
    const Cubin cubin(module.cubin);

    NameSet kernels = request.entries.empty() ? cubin.kernels() : NameSet();
    auto lowered = output.lowered_names.begin();
    for (const auto& entry : request.entries) {
        if (!cubin.kernels().contains(*lowered))
            throw VariantFailure(Status::compile_error,
                                 fmt::format("kernel '{}' is declared but not defined", entry));
        kernels.insert(module.lowered_names[entry] = *lowered++);
    }
    for (const auto& symbol : request.symbols) {
        if (!cubin.has_variable(*lowered))
            throw VariantFailure(Status::compile_error,
                                 fmt::format("variable '{}' is declared but not defined", symbol));
        module.lowered_names[symbol] = *lowered++;
    }
    module.mutable_globals = cubin.mutable_globals();
    // NVRTC also emits each constexpr variable. One that is only declared cannot change.
    std::erase_if(module.mutable_globals,
                  [&](const std::string& name) { return module.ptx.find(name) == module.ptx.rfind(name); });
    describe_ptxas(request.options, module);
    module.code = cubin.code(kernels);
    // The rows of such PTX carry a remark, which others must not inherit.
    if (const std::string target = target_of_ptx(module.ptx);
        architecture_number(target) != request.architecture)
        module.code = chain(module.code, target);
    module.resources = most_needed(cubin, kernels);
    return module;
}

}  // namespace flagsweep

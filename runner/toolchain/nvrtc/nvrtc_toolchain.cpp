#include "toolchain/architecture.hpp"
#include "toolchain/assemble.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

/// NVRTC assembles only for the architecture that it compiles for.
bool needs_ptxas(const CompileRequest& request) {
    const std::string target = architecture_of(request);
    return !request.ptx_only && machine_architecture(target, request.architecture) != target;
}

class NvrtcToolchain final : public Toolchain {
public:
    CompilerOutput build(const CompileRequest& request, const BuildHooks& hooks,
                         const TypeProbes& probes) const override {
        if (!needs_ptxas(request)) return build_source(request, hooks, probes);
        CompileRequest to_ptx = request;
        to_ptx.ptx_only = true;
        CompilerOutput output = build_source(to_ptx, hooks, probes);
        output.cubin = assemble(output.ptx, request.options, request.architecture);
        return output;
    }

    Unit read_source(const CompileRequest& request) const override { return settled_unit(request); }

    Digest identity(const CompileRequest& request) const override {
        return needs_ptxas(request) ? assembler_identity() : Digest();
    }
};

}  // namespace

const Toolchain& nvrtc_toolchain() {
    static const NvrtcToolchain toolchain;
    return toolchain;
}

}  // namespace flagsweep

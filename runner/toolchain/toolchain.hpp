#pragma once

#include "base/status.hpp"
#include "toolchain/signature.hpp"

namespace flagsweep {

/// One way from a source to PTX and machine code. All but `obstacle_to` and `identity` may start a compiler,
/// and throw as `compile` does.
class Toolchain {
public:
    virtual ~Toolchain() = default;

    /// As `build_source`.
    virtual CompilerOutput build(const CompileRequest& request, const BuildHooks& hooks,
                                 const TypeProbes& probes) const = 0;

    /// As `read_signatures`. Unless it is overridden, it asks `build`.
    virtual Signatures signatures(const CompileRequest& request, const std::vector<std::string>& types,
                                  const BuildHooks& hooks) const;

    /// The user's code, preprocessed as this compiler does it.
    virtual Unit read_source(const CompileRequest& request) const = 0;

    /// Why one of the request's options could not take effect. Empty if all can.
    virtual std::string obstacle_to(const CompileRequest& request) const;

    /// Of the programs that would build the request, beyond `toolchain_digest`. Throws MachineError if one is
    /// missing.
    virtual Digest identity(const CompileRequest& request) const = 0;
};

const Toolchain& nvrtc_toolchain();
const Toolchain& nvcc_toolchain();
const Toolchain& ptx_toolchain();

const Toolchain& toolchain_for(const CompileRequest& request);

/// Throws VariantFailure, as `unsupported`, if the toolchain has an obstacle to the request.
const Toolchain& able_toolchain_for(const CompileRequest& request);

/// The failure of a build, with the way to nvcc if NVRTC may be at fault.
VariantFailure with_advice_on_compiler(const VariantFailure& failure, Compiler compiler);

}  // namespace flagsweep

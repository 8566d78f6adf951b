#include "toolchain/toolchain.hpp"

#include <fmt/core.h>

#include "toolchain/architecture.hpp"

namespace flagsweep {

std::string Toolchain::obstacle_to(const CompileRequest& request) const {
    const std::string target = architecture_of(request);
    if (architecture_number(target) <= request.architecture) return "";
    return fmt::format("the options ask for {}, and code for it cannot run on this device, which is sm_{}",
                       target, request.architecture);
}

const Toolchain& toolchain_for(const CompileRequest& request) {
    if (request.source.compiler == Compiler::nvrtc) return nvrtc_toolchain();
    return request.source.compiler == Compiler::nvcc ? nvcc_toolchain() : ptx_toolchain();
}

const Toolchain& able_toolchain_for(const CompileRequest& request) {
    const Toolchain& toolchain = toolchain_for(request);
    if (const std::string obstacle = toolchain.obstacle_to(request); !obstacle.empty())
        throw VariantFailure(Status::unsupported, obstacle);
    return toolchain;
}

VariantFailure with_advice_on_compiler(const VariantFailure& failure, Compiler compiler) {
    if (compiler != Compiler::nvrtc || failure.status() != Status::compile_error ||
        failure.fault() != Fault::other)
        return failure;
    const std::string message = failure.what();
    for (const char* other_cause : {"nvcc", "in 'entry'", "no kernel named", "ptxas"})
        if (message.find(other_cause) != std::string::npos) return failure;
    return {
        failure.status(),
        message + " (from NVRTC; if nvcc builds this file, set compiler = \"nvcc\" or pass --compiler nvcc)"};
}

}  // namespace flagsweep

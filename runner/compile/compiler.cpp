#include "compile/compiler.hpp"

#include <algorithm>

#include "compile/cubin.hpp"
#include "compile/diagnostics.hpp"
#include "compile/nvrtc.hpp"
#include "compile/options.hpp"
#include "model/files.hpp"
#include "model/status.hpp"
#include "model/text.hpp"

namespace flagsweep {

SourceSnapshot snapshot_text(const std::string& name, const std::string& text) {
    const std::string bytes = name + '\0' + text;
    return {bytes, digest_of(bytes)};
}

SourceSnapshot snapshot_source(const std::filesystem::path& file, const SourcePosition& named_at,
                               const std::vector<std::filesystem::path>&, const std::vector<std::string>&) {
    return snapshot_text(file, decode_text(read_file(file, named_at)));
}

Module compile(const CompileRequest& request) {
    if (request.promote) throw VariantFailure(Status::unsupported, "promote is not available");
    const std::size_t split = request.source.bytes.find('\0');
    NvrtcJob job{request.source.bytes.substr(0, split), request.source.bytes.substr(split + 1),
                 request.options, request.entries};
    for (const auto& symbol : request.symbols) job.name_expressions.push_back("&" + symbol);
    for (const auto& [name, value] : request.defines) job.options.push_back("-D" + name + "=" + value);
    if (option_values(job.options, "gpu-architecture").empty())
        job.options.push_back("--gpu-architecture=sm_" + std::to_string(request.architecture));
    if (request.line_info) job.options.emplace_back("--generate-line-info");
    const auto output = run_nvrtc(job);
    if (!output.succeeded)
        throw VariantFailure(Status::compile_error, one_line(parse_errors(output.log).front()));
    if (output.cubin.empty())
        throw VariantFailure(Status::compile_error, "these options give no machine code");

    Module module{.ptx = output.ptx, .cubin = output.cubin};
    const Cubin cubin(module.cubin);
    NameSet kernels;
    std::size_t next = 0;
    for (const auto& entry : request.entries)
        kernels.insert(module.lowered_names[entry] = output.lowered_names[next++]);
    for (const auto& symbol : request.symbols) module.lowered_names[symbol] = output.lowered_names[next++];
    for (const auto& kernel : kernels) {
        const Resources needed = cubin.resources(kernel);
        module.resources = {std::max(module.resources.registers, needed.registers),
                            std::max(module.resources.shared_bytes, needed.shared_bytes),
                            std::max(module.resources.local_bytes, needed.local_bytes)};
    }
    for (const auto& option : option_values(job.options, "ptxas-options"))
        if (option.ends_with("fmad=false")) module.ptxas_fuses = false;
    for (const auto& value : option_values(job.options, "fmad")) module.ptxas_fuses &= value == "true";
    module.mutable_globals = cubin.mutable_globals();
    module.code = cubin.code(kernels);
    return module;
}

void check_arguments(const CompileRequest& request, const std::vector<Launch>&) { compile(request); }

}  // namespace flagsweep

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"
#include "capture/log.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/nvcc/invocation.hpp"
#include "toolchain/nvcc/ptx_text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

/// C++ has no way to write a kernel whose template argument is a lambda. Only the file's own launch makes it.
bool is_unwritable(const std::string& entry) {
    return capture::full_name(entry).find('{') != std::string::npos;
}

std::string entry_like(const std::string& mangled, const std::string& ptx) {
    constexpr std::string_view mark = ".entry ";
    for (std::size_t at = ptx.find(mark); at != std::string::npos; at = ptx.find(mark, at)) {
        at += mark.size();
        std::string name = ptx.substr(at, ptx.find('(', at) - at);
        if (capture::full_name(name) == capture::full_name(mangled)) return name;
    }
    throw VariantFailure(Status::compile_error,
                         fmt::format("the file launches no kernel '{}'", capture::plain_name(mangled)));
}

/// C++ for the address of each thing that a build names, in the order of the lowered names.
struct Addresses {
    std::vector<std::string> expressions;
    /// Why a name was not found among the user's declarations. It is tried as it was written, since a
    /// library's header may declare it.
    std::string lookup_failure;
};

Addresses addresses_for(const CompileRequest& request, const NvccInvocation& nvcc, const TypeProbes& probes) {
    const Unit unit = nvcc.source().unit();
    std::optional<Outline> outline;
    Addresses addresses;
    for (std::string name : nvcc.names()) {
        const bool is_entry = addresses.expressions.size() < request.entries.size();
        if (is_entry && is_unwritable(name)) {
            addresses.expressions.emplace_back("0");
            continue;
        }
        try {
            if (!outline) outline = outline_of(unit.tokens);
            name = spelling_of((is_entry ? find_kernel : find_variable)(unit, *outline, name).expression);
        } catch (const VariantFailure& failure) {
            if (addresses.lookup_failure.empty()) addresses.lookup_failure = failure.what();
        }
        addresses.expressions.push_back(is_entry ? name : "&" + name);
    }
    for (std::size_t i = 0; i < request.entries.size() && !probes.for_each_entry.empty(); ++i)
        addresses.expressions.push_back(replace_all(probes.for_each_entry, "@", addresses.expressions[i]));
    addresses.expressions.insert(addresses.expressions.end(), probes.further.begin(), probes.further.end());
    return addresses;
}

std::string probe_name(std::size_t index) { return fmt::format("__flagsweep_address_{}", index); }

/// Kernels that take the addresses are added to the file. They instantiate templates, keep what is static,
/// and show the lowered names.
CompilerOutput build_with_nvcc(const CompileRequest& request, const BuildHooks& hooks,
                               const TypeProbes& probes) {
    const NvccInvocation nvcc(request, hooks, probes.declarations);
    const auto [expressions, lookup_failure] = addresses_for(request, nvcc, probes);
    std::string ending;
    for (std::size_t i = 0; i < expressions.size(); ++i)
        ending += fmt::format(
            "extern \"C\" __attribute__((global)) void {}(const volatile void** __p) "
            "{{ *__p = (const volatile void*)({}); }}\n",
            probe_name(i), expressions[i]);
    CompilerOutput output{.succeeded = true, .ptx = nvcc.compile_to_ptx(ending, lookup_failure)};
    for (std::size_t i = 0; i < expressions.size(); ++i) {
        const std::string& name = output.lowered_names.emplace_back(
            expressions[i] == "0" ? entry_like(request.entries[i], output.ptx)
                                  : take_address_from(output.ptx, probe_name(i)));
        const bool is_found = i >= request.entries.size()
                                  ? !name.empty()
                                  : output.ptx.find(".entry " + name + "(") != std::string::npos;
        if (!is_found)
            throw VariantFailure(Status::compile_error,
                                 lookup_failure.empty()
                                     ? fmt::format("'{}' is declared but not defined", expressions[i])
                                     : lookup_failure);
    }
    output.ptx = without_other_functions(
        output.ptx,
        {output.lowered_names.begin(), output.lowered_names.begin() + std::ssize(request.entries)});
    if (!request.ptx_only) output.cubin = nvcc.assemble(output.ptx);
    return output;
}

CompileRequest for_nvrtc(CompileRequest request) {
    request.source.compiler = Compiler::nvrtc;
    std::string line;
    for (const std::string& option : request.options) line += nvcc_spelling(option) + " ";
    request.options = translate_options(line, {}).options;
    return request;
}

/// Only NVRTC's path can rewrite a kernel in f64. That is a reference for nvcc's kernel only if the two
/// compilers read the file alike.
CompilerOutput build_twin(const CompileRequest& request, const BuildHooks& hooks, const TypeProbes& probes) {
    const auto refusal = [](const std::string& cause) {
        return VariantFailure(Status::unsupported, "'promote' builds the f64 kernel with NVRTC, which " +
                                                       cause + "; give a formula or a file as the reference");
    };
    CompileRequest plain = request;
    plain.promote = false;
    plain.ptx_only = true;
    const CompilerOutput truth = build_with_nvcc(plain, hooks, {});
    try {
        const CompilerOutput other = build_source(for_nvrtc(plain), hooks);
        for (std::size_t i = 0; i < request.entries.size(); ++i)
            if (!have_same_arithmetic(truth.ptx, truth.lowered_names[i], other.ptx, other.lowered_names[i]))
                throw refusal(
                    fmt::format("makes other arithmetic of '{}' than nvcc does", request.entries[i]));
        return nvrtc_toolchain().build(for_nvrtc(request), hooks, probes);
    } catch (const VariantFailure& failure) {
        if (failure.status() != Status::compile_error) throw;
        throw refusal(fmt::format("cannot build this file ({})", failure.what()));
    }
}

class NvccToolchain final : public Toolchain {
public:
    CompilerOutput build(const CompileRequest& request, const BuildHooks& hooks,
                         const TypeProbes& probes) const override {
        return (request.promote ? build_twin : build_with_nvcc)(request, hooks, probes);
    }

    Signatures signatures(const CompileRequest& request, const std::vector<std::string>& types,
                          const BuildHooks& hooks) const override {
        if (request.promote) return nvrtc_toolchain().signatures(for_nvrtc(request), types, hooks);
        if (std::ranges::none_of(request.entries, is_unwritable))
            return Toolchain::signatures(request, types, hooks);
        const CompilerOutput output = build_with_nvcc(request, hooks, {});
        Signatures signatures;
        try {
            const ptx::Module module = ptx::parse(output.ptx);
            for (std::size_t i = 0; i < request.entries.size(); ++i)
                signatures.entries.push_back(parameter_types(*module.find_function(output.lowered_names[i])));
        } catch (const ptx::ParseError& error) {
            throw VariantFailure(Status::unsupported, fmt::format("cannot read {}", error.what()));
        }
        return signatures;
    }

    Unit read_source(const CompileRequest& request) const override {
        return NvccInvocation(request, {}, "").source().unit();
    }

    Digest identity(const CompileRequest& request) const override {
        // The files that an entry watches have full paths, which another working folder would not lead to.
        Digest digest = nvcc_identity(request.options);
        for (const std::string& folder : SourceFiles::unpack(request.source, request.options).include_dirs)
            digest = chain(digest, std::filesystem::absolute(folder).string());
        return digest;
    }
};

}  // namespace

const Toolchain& nvcc_toolchain() {
    static const NvccToolchain toolchain;
    return toolchain;
}

}  // namespace flagsweep

#include "cases/toml/init/inquiry.hpp"

#include "toolchain/job.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

template <typename Attempt>
std::string failure_in(const Attempt& attempt) {
    try {
        attempt();
        return "";
    } catch (const VariantFailure& failure) {
        return failure.what();
    }
}

}  // namespace

const OutlinedUnit& Inquiry::read(const CompileRequest& request) {
    if (const auto found = units_.find(request.defines); found != units_.end()) return found->second;
    OutlinedUnit source{.unit = toolchain_for(request).read_source(request)};
    source.outline = outline_of(source.unit.tokens);
    return units_[request.defines] = std::move(source);
}

void Inquiry::expect(const CompileRequest& request) {
    // Each kernel meets its own failure later, and may mend it with a macro.
    failure_in([&] {
        const Signatures signatures = read_signatures(request, {}, hooks_for(request));
        for (std::size_t i = 0; i < request.entries.size(); ++i)
            parameters_[{request.defines, request.entries[i]}] = signatures.entries[i];
    });
}

const std::vector<CppType>& Inquiry::parameters(const CompileRequest& request) {
    const std::pair key(request.defines, request.entries.front());
    if (!parameters_.contains(key))
        parameters_.emplace(key, read_signatures(request, {}, hooks_for(request)).entries.front());
    return parameters_.at(key);
}

std::vector<CppType> Inquiry::types(const CompileRequest& request,
                                    const std::vector<std::string>& questions) {
    return read_signatures(request, questions, hooks_for(request)).types;
}

std::string Inquiry::promotion_obstacle(CompileRequest request) {
    request.promote = true;
    return failure_in([&] { compile(request, hooks_for(request)); });
}

std::string Inquiry::joint_promotion_obstacle(CompileRequest request) {
    request.promote = true;
    return failure_in([&] { able_toolchain_for(request).build(request, hooks_for(request), {}); });
}

BuildHooks Inquiry::hooks_for(const CompileRequest& request) {
    return {[this, order = CompileJob{.request = request, .shortcuts = Shortcuts::precompile_headers}](
                const NvrtcJob& job) {
        const Digest key = digest_of(wire::pack(job.text, job.options, job.name_expressions));
        if (!outputs_.contains(key)) outputs_.emplace(key, run_nvrtc_for(order, job));
        return outputs_.at(key);
    }};
}

}  // namespace flagsweep

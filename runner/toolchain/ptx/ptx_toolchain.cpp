#include <fmt/core.h>

#include <algorithm>

#include "base/demangle.hpp"
#include "base/status.hpp"
#include "ptx/parser.hpp"
#include "toolchain/assemble.hpp"
#include "toolchain/options.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/ptx/switches.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

std::string without_spaces(const std::string& text) { return replace_all(text, " ", ""); }

/// A demangled function, in two parts: `dsp::scale<float>` and `(float*, int)`.
std::pair<std::string, std::string> name_and_parameters(const std::string& lowered) {
    std::string text = replace_all(demangled(lowered), "(anonymous namespace)::", "");
    if (text.starts_with("void ")) text.erase(0, std::string_view("void ").size());
    if (!text.ends_with(')')) return {text, ""};
    std::size_t open = text.size();
    for (int depth = 0; open == text.size() || (depth > 0 && open > 0);) {
        const char letter = text[--open];
        depth += letter == ')' ? 1 : letter == '(' ? -1 : 0;
    }
    return {text.substr(0, open), text.substr(open)};
}

/// PTX has no pointer type, and its `b` types say only the size.
CppType type_in_ptx(const ptx::Variable& parameter) {
    const bool is_scalar = parameter.bytes == ptx::size_of(parameter.type);
    const std::string name(ptx::to_string(parameter.type));
    const bool is_typed = is_scalar && !name.starts_with('b');
    return {
        .name = is_scalar ? "." + name
                          : fmt::format(".{}[{}]", name, parameter.bytes / ptx::size_of(parameter.type)),
        .bytes = parameter.bytes,
        .element_name = !is_typed               ? ""
                        : name.starts_with('s') ? "i" + name.substr(1)
                                                : name,
        .may_be_pointer = is_scalar && parameter.bytes == sizeof(void*) && !ptx::is_float(parameter.type)};
}

/// A mangled name tells pointers from integers, and what they point to.
void refine(CppType& type, const std::string& declared) {
    const std::size_t star = declared.find('*');
    const std::string element =
        replace_all(replace_all(declared.substr(0, star), " const", ""), " volatile", "");
    const bool is_pointer = star == declared.size() - 1;
    if (!parse_value_type(element) || (is_pointer ? !type.may_be_pointer : star != std::string::npos)) return;
    type = {.name = declared, .bytes = type.bytes, .is_pointer = is_pointer, .element_name = element};
}

/// One file of given PTX.
class GivenPtx {
public:
    explicit GivenPtx(const CompileRequest& request)
        : path(given_ptx_for(request.source, request.options)),
          text(SourceFiles::unpack(request.source, {}).texts.at(path)) {}

    const ptx::Function& kernel(const std::string& entry) {
        std::vector<std::string> names;
        for (const ptx::Function& function : module().functions)
            if (function.is_entry && function.is_defined) names.push_back(function.name);
        return *module().find_function(choose(entry, names, "kernel"));
    }

    std::string variable(const std::string& symbol) {
        std::vector<std::string> names;
        for (const ptx::Variable& each : module().variables)
            if (each.space == ptx::Space::global || each.space == ptx::Space::constant)
                names.push_back(each.name);
        return choose(symbol, names, "variable");
    }

    const std::string path;
    const std::string text;

private:
    const ptx::Module& module() {
        try {
            if (!module_) module_ = ptx::parse(text);
        } catch (const ptx::ParseError& error) {
            throw VariantFailure(Status::unsupported, fmt::format("{}: cannot read {}", path, error.what()));
        }
        return *module_;
    }

    /// By the name in the PTX, by the C++ name, or by the end of that.
    std::string choose(const std::string& written, const std::vector<std::string>& names,
                       std::string_view what) const {
        if (std::ranges::count(names, written) > 0) return written;
        const std::string wanted = "::" + without_spaces(written);
        std::vector<std::string> exact;
        std::vector<std::string> nested;
        std::vector<std::string> titles;
        for (const std::string& lowered : names) {
            const auto [name, parameters] = name_and_parameters(lowered);
            titles.push_back(name + parameters);
            const std::string own = "::" + without_spaces(wanted.ends_with(')') ? titles.back() : name);
            if (own.ends_with(wanted)) (own == wanted ? exact : nested).push_back(lowered);
        }
        const auto& found = exact.empty() ? nested : exact;
        if (found.size() == 1) return found.front();
        throw VariantFailure(
            Status::compile_error,
            fmt::format("{}: {} {} named '{}'; the file has {}", path, found.empty() ? "no" : "more than one",
                        what, written, titles.empty() ? "none" : join(titles, ", ")));
    }

    std::optional<ptx::Module> module_;
};

class PtxToolchain final : public Toolchain {
public:
    CompilerOutput build(const CompileRequest& request, const BuildHooks& /*hooks*/,
                         const TypeProbes& /*probes*/) const override {
        GivenPtx given(request);
        CompilerOutput output{.succeeded = true, .ptx = with_switches_on(given.text, request.fast_calls)};
        if (!request.ptx_only)
            output.cubin = assemble(output.ptx, request.options, request.architecture, given.path);
        for (const std::string& entry : request.entries)
            output.lowered_names.push_back(given.kernel(entry).name);
        for (const std::string& symbol : request.symbols)
            output.lowered_names.push_back(given.variable(symbol));
        return output;
    }

    Signatures signatures(const CompileRequest& request, const std::vector<std::string>& /*types*/,
                          const BuildHooks& /*hooks*/) const override {
        GivenPtx given(request);
        Signatures signatures;
        for (const std::string& entry : request.entries)
            signatures.entries.push_back(parameter_types(given.kernel(entry)));
        return signatures;
    }

    Unit read_source(const CompileRequest& /*request*/) const override {
        throw VariantFailure(Status::unsupported,
                             "the kernel is given as PTX, and this needs its CUDA source");
    }

    std::string obstacle_to(const CompileRequest& request) const override {
        if (!given_ptx_for(request.source, request.options).empty()) return "";
        std::vector<std::string> typed;
        std::ranges::transform(request.options, std::back_inserter(typed), nvcc_spelling);
        return fmt::format(
            "the kernel is given as PTX, so only -maxrregcount and -Xptxas can vary; give the PTX that was "
            "made with "
            "these options, as in source = {{ \"{}\" = \"other.ptx\" }}{}",
            join(typed, " "),
            split_math_flags(request.options).flags.fmad
                ? ""
                : "; -Xptxas --fmad=false stops ptxas from fusing, but each fma in the PTX stays");
    }

    Digest identity(const CompileRequest& /*request*/) const override { return assembler_identity(); }
};

}  // namespace

std::vector<CppType> parameter_types(const ptx::Function& kernel) {
    std::vector<CppType> types;
    std::ranges::transform(kernel.parameters, std::back_inserter(types), type_in_ptx);
    const Tokens list = tokenize(replace_all(name_and_parameters(kernel.name).second, ">>", "> >"));
    if (list.size() <= 2) return types;
    const auto declared = split_list(TokenSpan(list).subspan(1, list.size() - 2));
    for (std::size_t i = 0; i < types.size() && declared.size() == types.size(); ++i)
        refine(types[i], spelling_of(declared[i]));
    return types;
}

const Toolchain& ptx_toolchain() {
    static const PtxToolchain toolchain;
    return toolchain;
}

}  // namespace flagsweep

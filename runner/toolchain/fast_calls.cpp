#include "toolchain/fast_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/call_finder.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/ptx/switches.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

bool has_intrinsic(const std::string& name) { return !intrinsic_for(name).empty(); }

/// Takes f32 arguments to the intrinsic, and all others to the function that they went to.
std::string fast_overloads(const std::string& name) {
    const std::string intrinsic = intrinsic_for(name);
    const auto [parameters, arguments] =
        intrinsic == "__sincosf" ? std::pair{"float __x, float* __s, float* __c", "__x, __s, __c"}
        : intrinsic == "__powf"  ? std::pair{"float __x, float __y", "__x, __y"}
                                 : std::pair{"float __x", "__x"};
    return fmt::format(
        "template <class... _A> __device__ __forceinline__ auto __flagsweep_fast_{0}(_A... __a) "
        "-> decltype({0}(__a...)) {{ return {0}(__a...); }}\n"
        "__device__ __forceinline__ auto __flagsweep_fast_{0}({2}) -> decltype({1}({3})) "
        "{{ return {1}({3}); }}\n",
        name, intrinsic, parameters, arguments);
}

}  // namespace

std::string intrinsic_for(const std::string& name) {
    constexpr int first_version_with_tanhf = 12080;
    if (name == "__flagsweep_pow") return "__powf";  // what supply_standard_library makes of `pow`
    const std::string stem = name.ends_with('f') ? name.substr(0, name.size() - 1) : name;
    const bool has_one = is_one_of(stem, "sin cos tan sincos log log2 log10 exp exp10 pow") ||
                         (stem == "tanh" && nvrtc_version() >= first_version_with_tanhf);
    return has_one ? "__" + stem + "f" : "";
}

std::vector<MathCall> find_math_calls(const CompileRequest& request) {
    if (request.source.compiler == Compiler::ptx) {
        const std::string path = given_ptx_for(request.source, request.options);
        return switched_calls(SourceFiles::unpack(request.source, {}).texts[path]);
    }
    const Unit unit = toolchain_for(request).read_source(request);
    const Outline outline = outline_of(unit.tokens);
    SelectionRequest wanted;
    for (const auto& option : request.options)
        wanted.device_by_default |= is_one_of(option, "--device-as-default-execution-space -default-device");
    for (const auto& entry : request.entries)
        for (const Token& token : find_kernel(unit, outline, entry).expression)
            wanted.roots.insert(token.text);
    const Tokens tokens = select_device_code(unit, outline, wanted).tokens;
    const CallFinder finder(tokens, has_intrinsic);
    std::vector<MathCall> calls;
    for (std::size_t at = 0; at < tokens.size(); ++at)
        if (finder.is_call(at))
            calls.push_back({unit.position(tokens[at]), tokens[at].text, intrinsic_for(tokens[at].text)});
    return calls;
}

std::string use_fast_calls(const Unit& unit, Selection& selection, const std::vector<SourcePosition>& lines) {
    const CallFinder finder(selection.tokens, has_intrinsic);
    Tokens rewritten;
    NameSet overloaded;
    for (std::size_t at = 0; at < selection.tokens.size(); ++at) {
        Token token = selection.tokens[at];
        const auto is_here = [&](const SourcePosition& line) {
            return line.line == token.line && line.file == unit.files[token.file];
        };
        if (finder.is_call(at) && std::ranges::any_of(lines, is_here)) {
            rewritten.resize(rewritten.size() - finder.qualifier_length(at));
            // Then the types of the arguments choose the function.
            if (!token.text.ends_with('f') || finder.is_declared(token.text)) overloaded.insert(token.text);
            token.text = overloaded.contains(token.text) ? "__flagsweep_fast_" + token.text
                                                         : intrinsic_for(token.text);
            token.generated = true;
        }
        rewritten.push_back(std::move(token));
    }
    selection.tokens = std::move(rewritten);
    std::string declarations;
    for (const auto& name : overloaded) declarations += fast_overloads(name);
    return declarations;
}

}  // namespace flagsweep

#include "toolchain/signature.hpp"

#include <algorithm>

#include "base/demangle.hpp"
#include "base/status.hpp"
#include "toolchain/promote/layout.hpp"
#include "toolchain/source/entries.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

/// Spells the facts about each type into the template arguments of an empty kernel.
constexpr std::string_view signature_probe = R"(
template <class _T, bool = __is_enum(_T)> struct __flagsweep_plain { typedef _T type; };
template <class _T> struct __flagsweep_plain<_T, true> { typedef __underlying_type(_T) type; };
template <class _T> struct __flagsweep_cv { typedef _T type; enum { fixed = 0 }; };
template <class _T> struct __flagsweep_cv<const _T> { typedef _T type; enum { fixed = 1 }; };
template <class _T> struct __flagsweep_cv<volatile _T> { typedef _T type; enum { fixed = 0 }; };
template <class _T> struct __flagsweep_cv<const volatile _T> { typedef _T type; enum { fixed = 1 }; };
template <class _T> struct __flagsweep_element : __flagsweep_cv<_T> {};
template <class _T, size_t _N> struct __flagsweep_element<_T[_N]> : __flagsweep_element<_T> {};
template <class _T> struct __flagsweep_target : __flagsweep_element<_T> { enum { points = 0 }; };
template <class _T> struct __flagsweep_target<_T*> : __flagsweep_element<_T> { enum { points = 1 }; };
template <class _T> struct __flagsweep_target<_T&> : __flagsweep_target<_T*> {};
template <class _T> struct __flagsweep_target<_T* const> : __flagsweep_target<_T*> {};
template <class _T> struct __flagsweep_target<_T* __restrict__> : __flagsweep_target<_T*> {};
template <class _T> struct __flagsweep_target<_T* const __restrict__> : __flagsweep_target<_T*> {};
template <class _T, class = size_t> struct __flagsweep_size { enum { value = 0 }; };
template <class _T> struct __flagsweep_size<_T, decltype(sizeof(_T))> { enum { value = sizeof(_T) }; };
template <class, int, int, class, int, int> struct __flagsweep_facts {};
template <class...> struct __flagsweep_list {};
template <class... _T> using __flagsweep_describe = __flagsweep_list<__flagsweep_facts<
    _T, __flagsweep_target<_T>::points ? 8 : int(sizeof(_T)), __flagsweep_target<_T>::points,
    typename __flagsweep_plain<typename __flagsweep_target<_T>::type>::type,
    __flagsweep_size<typename __flagsweep_target<_T>::type>::value, __flagsweep_target<_T>::fixed>...>;
template <class... _T> __device__ __flagsweep_describe<_T...> __flagsweep_parameters(void (*)(_T...));
template <class> __global__ void __flagsweep_probe() {}
)";

std::vector<CppType> types_in(const std::string& lowered_name) {
    const Tokens tokens = tokenize(replace_all(demangled(lowered_name), ">>", "> >"));
    std::vector<CppType> types;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] != "__flagsweep_facts") continue;
        const auto facts = split_list(TokenRange{i + 2, after_angles(tokens, i + 1) - 1}.in(tokens));
        if (facts.size() != 6) break;
        const auto number = [&](std::size_t index) { return std::stoul(spelling_of(facts[index])); };
        types.push_back({spelling_of(facts[0]), number(1), number(2) != 0, spelling_of(facts[3]), number(4),
                         number(5) != 0});
    }
    if (!mentions(tokens, "__flagsweep_list"))
        throw VariantFailure(Status::unsupported, "the types of the kernel's parameters cannot be read");
    return types;
}

}  // namespace

Signatures read_signatures(const CompileRequest& request, const std::vector<std::string>& types,
                           const BuildHooks& hooks) {
    return able_toolchain_for(request).signatures(request, types, hooks);
}

Signatures Toolchain::signatures(const CompileRequest& request, const std::vector<std::string>& types,
                                 const BuildHooks& hooks) const {
    TypeProbes probes{std::string(signature_probe), "__flagsweep_probe<decltype(__flagsweep_parameters(@))>"};
    for (const auto& type : types)
        probes.further.push_back("__flagsweep_probe<__flagsweep_describe<" + type + " > >");
    const auto names = build(request, hooks, probes).lowered_names;

    Signatures signatures;
    std::size_t next = request.entries.size() + request.symbols.size();
    while (signatures.entries.size() < request.entries.size())
        signatures.entries.push_back(types_in(names.at(next++)));
    while (next < names.size()) signatures.types.push_back(types_in(names[next++]).at(0));
    const auto is_plain = [](const std::vector<CppType>& parameters) {
        return std::ranges::all_of(parameters,
                                   [](const CppType& type) { return type.element().has_value(); });
    };
    if (request.promote && !(request.symbols.empty() && std::ranges::all_of(signatures.entries, is_plain)))
        signatures.layouts = read_layouts(request, hooks);
    return signatures;
}

}  // namespace flagsweep

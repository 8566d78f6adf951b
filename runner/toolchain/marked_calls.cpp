#include "toolchain/marked_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "toolchain/call_finder.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// What compiles to a single instruction, as `sqrt` does, needs no mark.
constexpr std::string_view of_one_argument =
    "exp exp2 exp10 expm1 log log2 log10 log1p cbrt rcbrt sin cos tan sinpi cospi asin acos atan sinh cosh "
    "tanh "
    "asinh acosh atanh erf erfc erfinv erfcinv normcdf normcdfinv lgamma tgamma j0 j1 y0 y1";
constexpr std::string_view of_two_arguments = "pow hypot rhypot atan2 fmod remainder ldexp scalbn";
constexpr std::string_view of_three_arguments = "norm3d rnorm3d";
constexpr std::string_view of_two_results = "sincos sincospi";

/// 0 for a function that is not marked.
int arity_of(std::string_view function) {
    if (is_one_of(function, of_one_argument) || is_one_of(function, of_two_results)) return 1;
    return is_one_of(function, of_two_arguments) ? 2 : is_one_of(function, of_three_arguments) ? 3 : 0;
}

/// `exp` for `expf`, `__expf` and `h2exp`. Empty for a name that is not marked.
std::string function_behind(std::string_view name) {
    if (name == "__flagsweep_pow") return "pow";  // what supply_standard_library makes of `pow`
    if (arity_of(name) > 0) return std::string(name);
    if (name.ends_with('f')) {
        name = name.substr(0, name.size() - 1).substr(name.starts_with("__") ? 2 : 0);
        return arity_of(name) > 0 ? std::string(name) : "";
    }
    if (!name.starts_with('h')) return "";
    name.remove_prefix(name.starts_with("h2") ? 2 : 1);
    return is_one_of(name, "exp exp2 exp10 log log2 log10 sin cos tanh") ? std::string(name) : "";
}

bool is_marked(const std::string& name) { return !function_behind(name).empty(); }

/// nvcc has host code beside the kernels, which calls the same functions.
constexpr std::string_view inlined = "__host__ __device__ __forceinline__";

/// Overloads by the result's type, and one that does nothing for any other.
std::string markers_of(const std::string& function) {
    struct Format {
        std::string_view type;
        std::string_view in_ptx;
        char constraint;
        std::string_view bits;  // for a type that is not arithmetic
    };
    constexpr Format formats[] = {{"float", "f32", 'f', ""},
                                  {"double", "f64", 'd', ""},
                                  {"struct __half", "f16", 'h', "unsigned short"},
                                  {"struct __nv_bfloat16", "bf16", 'h', "unsigned short"},
                                  {"struct __half2", "f16x2", 'r', "unsigned"},
                                  {"struct __nv_bfloat162", "bf16x2", 'r', "unsigned"}};
    std::string text = fmt::format(
        "template <class _R, class... _A> {} void __flagsweep_mark_{}(_R*, _A...) {{}}\n", inlined, function);
    for (const Format& format : formats) {
        const std::string_view held = format.bits.empty() ? format.type : format.bits;
        std::vector<std::string> types;
        std::string parameters;
        std::string slots;
        std::string operands;
        for (int index = 0; index < arity_of(function); ++index) {
            types.push_back(fmt::format("class _A{}", index));
            parameters += fmt::format(", _A{0} __a{0}", index);
            slots += fmt::format(", %{}", index + 2);
            operands += format.bits.empty()
                            ? fmt::format(", \"{}\"(({})__a{})", format.constraint, held, index)
                            : fmt::format(", \"{}\"(*({}*)&__a{})", format.constraint, held, index);
        }
        text += fmt::format(
            "template <{0}> {1} void __flagsweep_mark_{2}({3}* __r{4}) {{ asm(\"// flagsweep.{2}.{5} %0, "
            "%1{6};\" "
            ": \"={7}\"(*({8}*)__r) : \"{7}\"(*({8}*)__r){9}); }}\n",
            fmt::join(types, ", "), inlined, function, format.type, parameters, format.in_ptx, slots,
            format.constraint, held, operands);
    }
    return text;
}

/// The names of these files tell the emulator the library's code from the markers, and both from the user's.
std::string wrappers_of(const NameSet& names) {
    std::string calls = "#line 1 \"__nv_flagsweep_library\"\n";
    NameSet markers;
    std::string wrappers;
    for (const std::string& name : names) {
        calls += fmt::format(
            "template <class... _A> {0} auto __flagsweep_call_{1}(_A... __a) -> decltype({1}(__a...)) "
            "{{ return {1}(__a...); }}\n",
            inlined, name);
        const std::string function = function_behind(name);
        if (is_one_of(function, of_two_results)) {
            const std::string ending = function.ends_with("pi") ? "pi" : "";
            markers.insert({markers_of("sin" + ending), markers_of("cos" + ending)});
            wrappers += fmt::format(
                "template <class _A, class _R> {0} void __flagsweep_traced_{1}(_A __x, _R* __s, _R* __c) {{ "
                "_R __a, __b; __flagsweep_call_{1}(__x, &__a, &__b); __flagsweep_mark_sin{2}(&__a, __x); "
                "__flagsweep_mark_cos{2}(&__b, __x); *__s = __a; *__c = __b; }}\n",
                inlined, name, ending);
            continue;
        }
        markers.insert(markers_of(function));
        wrappers += fmt::format(
            "template <class... _A> {0} auto __flagsweep_traced_{1}(_A... __a) -> decltype({1}(__a...)) {{ "
            "auto __r = __flagsweep_call_{1}(__a...); __flagsweep_mark_{2}(&__r, __a...); return __r; }}\n",
            inlined, name, function);
    }
    return fmt::format("{}#line 1 \"__nv_flagsweep_markers\"\n{}{}", calls, fmt::join(markers, ""), wrappers);
}

}  // namespace

std::string mark_calls(Tokens& tokens) {
    const CallFinder finder(tokens, is_marked);
    NameSet variables;  // which may be callable, as a lambda named `y0` is
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (is_one_of(token_at(tokens, at + 1).text, "= ; , ) {") && token_at(tokens, at - 1).is_identifier())
            variables.insert(tokens[at].text);
    }
    Tokens rewritten;
    NameSet names;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        Token token = tokens[at];
        if (finder.is_call(at) && (finder.qualifier_length(at) > 0 ||
                                   !(finder.is_declared(token.text) || variables.contains(token.text)))) {
            rewritten.resize(rewritten.size() - finder.qualifier_length(at));
            names.insert(token.text);
            token.text.insert(0, "__flagsweep_traced_");
            token.generated = true;
        }
        rewritten.push_back(std::move(token));
    }
    tokens = std::move(rewritten);
    return names.empty() ? "" : wrappers_of(names);
}

std::string with_marks_uncovered(const std::string& ptx) {
    return replace_all(ptx, "// flagsweep.", "flagsweep.");
}

bool may_name_math_function(const std::string& text) {
    return std::ranges::any_of(tokenize(text), [](const Token& token) {
        return token == "##" || (token.is_identifier() && is_marked(token.text));
    });
}

bool may_call_math_library(const SourceSnapshot& source) {
    return std::ranges::any_of(SourceFiles::unpack(source, {}).texts,
                               [](const auto& file) { return may_name_math_function(file.second); });
}

}  // namespace flagsweep

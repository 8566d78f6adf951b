#include "toolchain/source/standard_library.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "toolchain/source/headers.hpp"
#include "toolchain/source/standard_macros.hpp"

namespace flagsweep {
namespace {

/// Functions that NVRTC has, though only in the global namespace.
constexpr std::string_view other_c_functions =
    "abs labs llabs fma frexp ldexp modf scalbn scalbln ilogb lrint llrint lround llround nextafter remquo "
    "nan "
    "isnan isinf isfinite signbit printf malloc free memcpy memset size_t ptrdiff_t";

/// C++ computes in double when an argument is an integer or the precisions are mixed. NVRTC has no such
/// overloads, so its choice is ambiguous or, worse, the float one.
constexpr std::string_view mixed_argument_traits = R"(
template <class> struct __flagsweep_number {};
template <> struct __flagsweep_number<float> { typedef double real; };
template <> struct __flagsweep_number<double> { typedef double real; };
)";

/// What INFINITY, NAN and HUGE_VAL stand for. They must be constant expressions.
constexpr std::string_view nonfinite_constants = R"(
#define __flagsweep_infinity __builtin_bit_cast(float, 0x7f800000)
#define __flagsweep_nan __builtin_bit_cast(float, 0x7fc00000)
#define __flagsweep_f64 double
)";

/// For code that specialises it, which a using-declaration would not allow.
constexpr std::string_view open_numeric_limits = R"(
template <class _T> class numeric_limits : public ::cuda::std::numeric_limits<_T> {};
template <class _T> class numeric_limits<const _T> : public numeric_limits<_T> {};
template <class _T> class numeric_limits<volatile _T> : public numeric_limits<_T> {};
template <class _T> class numeric_limits<const volatile _T> : public numeric_limits<_T> {};
)";

std::string integer_traits() {
    std::string text;
    for (const auto& type :
         split_at("bool,char,signed char,unsigned char,short,unsigned short,int,unsigned,long,"
                  "unsigned long,long long,unsigned long long",
                  ","))
        text += fmt::format("template <> struct __flagsweep_number<{}> {{ typedef double real, whole; }};\n",
                            type);
    return text;
}

const std::map<std::string, std::string>& integer_typedefs() {
    static const auto table = [] {
        std::map<std::string, std::string> types{{"uint", "unsigned int"},
                                                 {"ushort", "unsigned short"},
                                                 {"ulong", "unsigned long"},
                                                 {"u_char", "unsigned char"},
                                                 {"u_int", "unsigned int"},
                                                 {"ssize_t", "long"},
                                                 {"intptr_t", "long"},
                                                 {"uintptr_t", "unsigned long"},
                                                 {"intmax_t", "long"},
                                                 {"uintmax_t", "unsigned long"},
                                                 {"float_t", "float"},
                                                 {"double_t", "double"},
                                                 {"nullptr_t", "decltype(nullptr)"}};
        for (const auto& [bits, type] :
             std::map<int, std::string>{{8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}}) {
            for (const std::string kind : {"", "_least", "_fast"}) {
                const std::string base = kind == "_fast" && bits > 8 ? "long" : type;
                types[fmt::format("int{}{}_t", kind, bits)] = "signed " + base;
                types[fmt::format("uint{}{}_t", kind, bits)] = "unsigned " + base;
            }
            types[fmt::format("u_int{}_t", bits)] = "unsigned " + type;
        }
        return types;
    }();
    return table;
}

/// The header of libcu++ that has a name of `std`, or nothing.
std::string_view libcudacxx_header(std::string_view name) {
    static const std::map<std::string_view, std::string_view> names_by_header{
        {"limits", "numeric_limits denorm_present round_to_nearest float_denorm_style float_round_style"},
        {"array", "array"},
        {"complex", "complex conj norm polar real imag arg"},
        {"utility",
         "pair make_pair declval exchange index_sequence make_index_sequence integer_sequence "
         "make_integer_sequence"},
        {"tuple", "tuple make_tuple tie get tuple_size tuple_element tuple_element_t apply"},
        {"functional", "plus minus multiplies divides negate less greater less_equal greater_equal equal_to"},
        {"bit",
         "bit_cast popcount countl_zero countr_zero has_single_bit bit_ceil bit_floor bit_width rotl rotr"},
        {"optional", "optional nullopt"},
        {"span", "span"},
        {"cstddef", "byte"},
        {"cmath", "isnormal fpclassify lerp"},
        {"numeric", "accumulate inner_product gcd lcm iota"}};
    for (const auto& [header, names] : names_by_header)
        if (is_one_of(name, names)) return header;
    const bool is_trait = starts_with_one_of(
        name,
        "is_ enable_if conditional remove_ add_ make_signed make_unsigned decay common_type underlying_type "
        "integral_constant bool_constant true_type false_type void_t conjunction disjunction negation "
        "invoke_result alignment_of aligned_storage");
    return is_trait ? "type_traits" : "";
}

std::string_view small_algorithm(std::string_view name) {
    if (name == "min")
        return "template <class _T> __device__ constexpr const _T& min(const _T& __a, const _T& __b) { "
               "return __b < __a ? __b : __a; }";
    if (name == "max")
        return "template <class _T> __device__ constexpr const _T& max(const _T& __a, const _T& __b) { "
               "return __a < __b ? __b : __a; }";
    if (name == "clamp")
        return "template <class _T> __device__ constexpr const _T& clamp(const _T& __x, const _T& __low, "
               "const _T& __high) "
               "{ return __x < __low ? __low : __high < __x ? __high : __x; }";
    if (name == "swap")
        return "template <class _T> __device__ void swap(_T& __a, _T& __b) { _T __c = __a; __a = __b; __b = "
               "__c; }";
    return "";
}

class LibrarySupplier {
public:
    LibrarySupplier(const Unit& unit, Selection& selection) : unit_(unit), selection_(selection) {
        for (const auto* declaration : selection.declarations) {
            declared_.insert(declaration->names.begin(), declaration->names.end());
            if (declaration->scope.empty())
                declared_globally_.insert(declaration->names.begin(), declaration->names.end());
        }
        const Tokens& tokens = selection.tokens;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (token_at(tokens, i + 1) == "=") assigned_.insert(tokens[i].text);
            if (tokens[i] != "std" || (token_at(tokens, i - 1) == "::" && token_at(tokens, i - 2) == "cuda"))
                continue;
            if (token_at(tokens, i + 1) == "::") from_std_.insert(token_at(tokens, i + 2).text);
            uses_namespace_ |= token_at(tokens, i - 1) == "namespace";
        }
    }

    Prelude supply() {
        if (declared_.contains("numeric_limits") && !declared_globally_.contains("numeric_limits"))
            from_std_.emplace("numeric_limits");
        if (uses_namespace_) add_unqualified_names();
        for (const auto& name : selection_.names) add_mixed_overloads(name);
        for (const auto& name : from_std_) add_to_std(name);
        add_typedefs();
        add_implied_headers();
        replace_macros();
        std::string includes;
        std::string text(nonfinite_constants);
        for (const auto& header : headers_) includes += "#include <" + header + ">\n";
        if (!overloads_.empty()) text += std::string(mixed_argument_traits) + integer_traits() + overloads_;
        return {includes, text + global_ + (in_std_.empty() ? "" : "namespace std {\n" + in_std_ + "}\n")};
    }

private:
    /// Under `using namespace std`, only names used as templates are taken to be the library's.
    void add_unqualified_names() {
        const Tokens& tokens = selection_.tokens;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            const std::string& name = tokens[i].text;
            if (declared_.contains(name) || is_one_of(token_at(tokens, i - 1).text, ":: . ->")) continue;
            const Token& next = token_at(tokens, i + 1);
            if ((next == "<" && !libcudacxx_header(name).empty()) ||
                (next == "(" && is_one_of(name, "swap clamp make_pair make_tuple")))
                from_std_.insert(name);
        }
    }

    void add_mixed_overloads(const std::string& name) {
        const bool is_test = is_one_of(name, "isnan isinf isfinite signbit");
        if (is_test || is_one_of(name, unary_math_functions))
            overloads_ += fmt::format(
                "template <class _A, class = typename __flagsweep_number<_A>::whole> __device__ {1} {0}(_A "
                "__a) "
                "{{ return {0}(double(__a)); }}\n",
                name, is_test ? "bool" : "double");
        if (is_one_of(name, "ldexp scalbn"))
            overloads_ += fmt::format(
                "template <class _A, class = typename __flagsweep_number<_A>::whole> __device__ double "
                "{0}(_A __a, int __e) "
                "{{ return {0}(double(__a), __e); }}\n",
                name);
        if (name == "fma")
            overloads_ +=
                "template <class _A, class _B, class _C, class = typename __flagsweep_number<_A>::real, "
                "class = typename "
                "__flagsweep_number<_B>::real, class = typename __flagsweep_number<_C>::real> __device__ "
                "double fma(_A __a, _B __b, _C __c) "
                "{ return fma(double(__a), double(__b), double(__c)); }\n";
        if (!is_one_of(name, binary_math_functions)) return;
        // NVRTC's own pow(float, int) would beat any template, so calls go to a name of their own.
        const bool renames = name == "pow" && !declared_.contains(name) && rename_pow();
        overloads_ += fmt::format(
            "template <class _A, class _B, class = typename __flagsweep_number<_A>::real, class = typename "
            "__flagsweep_number<_B>::real> __device__ double {}(_A __a, _B __b) {{ return {}(double(__a), "
            "double(__b)); }}\n",
            renames ? "__flagsweep_pow" : name, name);
        if (renames)
            overloads_ +=
                "__device__ inline float __flagsweep_pow(float __a, float __b) { return powf(__a, __b); }\n";
    }

    /// False where `pow` may be something other than the function of two numbers.
    bool rename_pow() {
        Tokens& tokens = selection_.tokens;
        if (selection_.names.contains("complex")) return false;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (tokens[i] != "pow") continue;
            const Token& before = token_at(tokens, i - 1);
            const Token& owner = token_at(tokens, i - 2);
            const bool foreign = before == "::" && owner.is_identifier() && owner != "return" &&
                                 (owner != "std" || token_at(tokens, i - 4) == "cuda");
            const bool declares = before.is_identifier() && before != "return";
            if (foreign || declares || before == "." || before == "->") return false;
        }
        for (auto& token : tokens)
            if (token == "pow") token = tokens_at("__flagsweep_pow", token).front();
        if (from_std_.erase("pow") > 0) in_std_ += "using ::__flagsweep_pow;\n";
        return true;
    }

    void add_to_std(const std::string& name) {
        const auto is_c_function = [](std::string_view word) {
            return is_one_of(word, unary_math_functions) || is_one_of(word, binary_math_functions) ||
                   is_one_of(word, other_c_functions);
        };
        if (is_c_function(name) || (name.ends_with('f') && is_c_function(name.substr(0, name.size() - 1)))) {
            in_std_ += "using ::" + name + ";\n";
        } else if (const auto header = libcudacxx_header(name); !header.empty()) {
            headers_.insert(fmt::format("cuda/std/{}", header));
            in_std_ += name == "numeric_limits" && declared_.contains(name)
                           ? std::string(open_numeric_limits)
                           : "using ::cuda::std::" + name + ";\n";
        } else if (name == "numbers") {
            headers_.emplace("cuda/std/numbers");
            in_std_ += "namespace numbers = ::cuda::std::numbers;\n";
        } else if (const auto algorithm = small_algorithm(name); !algorithm.empty()) {
            in_std_ += fmt::format("{}\n", algorithm);
        }
    }

    void add_typedefs() {
        // CCCL declares the fixed-width integers itself, and not as the C library does.
        const bool has_cccl = !headers_.empty() ||
                              std::any_of(selection_.headers.begin(), selection_.headers.end(), brings_cccl);
        for (const auto& [name, type] : integer_typedefs()) {
            if (!selection_.names.contains(name)) continue;
            const bool from_cccl = has_cccl && starts_with_one_of(name, "int uint") && name.ends_with("_t");
            if (from_cccl) headers_.emplace("cuda/std/cstdint");
            const std::string line = from_cccl ? fmt::format("using ::cuda::std::{};\n", name)
                                               : fmt::format("typedef {} {};\n", type, name);
            if (!declared_globally_.contains(name)) global_ += line;
            if (from_std_.contains(name)) in_std_ += line;
        }
        for (const char* stem : {"INT8", "INT16", "INT32", "UINT8", "UINT16", "UINT32", "INT64", "UINT64"}) {
            const std::string name = fmt::format("{}_C", stem);
            if (selection_.names.contains(name))
                global_ += fmt::format("#undef {0}\n#define {0}(x) (x + 0{1}{2})\n", name,
                                       starts_with_one_of(name, "UINT32 UINT64") ? "U" : "",
                                       name.ends_with("64_C") ? "L" : "");
        }
        if (selection_.names.contains("__assert_fail") && !declared_.contains("__assert_fail"))
            global_ +=
                "#define __assert_fail(text, file, line, function) __assertfail(text, file, line, function, "
                "1)\n";
        if (selection_.names.contains("offsetof"))
            global_ +=
                "#ifndef offsetof\n#define offsetof(type, member) "
                "((size_t)__INTADDR__(&((type*)0)->member))\n#endif\n";
    }

    /// Headers such as cublas_v2.h bring these along.
    void add_implied_headers() {
        const bool may_imply =
            std::any_of(unit_.skipped_headers.begin(), unit_.skipped_headers.end(),
                        [](const SkippedHeader& header) {
                            return header.unknown ||
                                   starts_with_one_of(header.name,
                                                      "cub cud cuf cus torch/ ATen/ c10/ THC/ nccl");
                        }) ||
            std::any_of(unit_.directives.begin(), unit_.directives.end(),
                        [](const Directive& directive) { return brings_cccl(directive.header); });
        if (!may_imply) return;
        for (const auto& name : selection_.names) {
            if (declared_.contains(name) || assigned_.contains(name)) continue;
            const auto is_about = [&](std::string_view type) {
                return starts_with_one_of(name, "__ nv_") && name.find(type) != std::string::npos;
            };
            if (is_one_of(name, "half half2") || is_about("half")) headers_.emplace("cuda_fp16.h");
            if (is_about("bfloat16")) headers_.emplace("cuda_bf16.h");
            if (is_about("_fp8")) headers_.emplace("cuda_fp8.h");
            if (is_one_of(name, "cuComplex cuFloatComplex cuDoubleComplex cufftComplex cufftDoubleComplex"))
                headers_.emplace("cuComplex.h");
        }
    }

    void replace_macros() {
        static const std::map<std::string, std::string, std::less<>> aliases{
            {"cufftComplex", "cuFloatComplex"},
            {"cufftDoubleComplex", "cuDoubleComplex"},
            {"cufftReal", "float"},
            {"cufftDoubleReal", "double"}};
        Tokens result;
        for (auto& token : selection_.tokens) {
            const auto macro = standard_macros().find(token.text);
            const auto alias = aliases.find(token.text);
            const std::string value = macro != standard_macros().end() ? macro->second.value
                                      : alias != aliases.end()         ? alias->second
                                                                       : "";
            if (value.empty() || declared_.contains(token.text) || assigned_.contains(token.text))
                result.push_back(std::move(token));
            else
                for (auto& part : tokens_at(value, token)) result.push_back(std::move(part));
        }
        selection_.tokens = std::move(result);
    }

    const Unit& unit_;
    Selection& selection_;
    NameSet declared_;
    NameSet declared_globally_;
    NameSet assigned_;
    NameSet from_std_;
    bool uses_namespace_ = false;
    NameSet headers_;
    std::string overloads_;
    std::string global_;
    std::string in_std_;
};

}  // namespace

Prelude supply_standard_library(const Unit& unit, Selection& selection) {
    return LibrarySupplier(unit, selection).supply();
}

}  // namespace flagsweep

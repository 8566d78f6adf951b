#include "toolchain/source/standard_macros.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "toolchain/nvrtc/nvrtc.hpp"

namespace flagsweep {
namespace {

using StandardMacros = std::map<std::string, StandardMacro, std::less<>>;

template <typename Real>
void add_float_limits(StandardMacros& macros, const std::string& prefix, std::string_view suffix) {
    using Limits = std::numeric_limits<Real>;
    const std::map<std::string, double> reals{{"_MAX", Limits::max()},
                                              {"_MIN", Limits::min()},
                                              {"_EPSILON", Limits::epsilon()},
                                              {"_TRUE_MIN", Limits::denorm_min()}};
    const std::map<std::string, int> counts{{"_DIG", Limits::digits10},
                                            {"_MANT_DIG", Limits::digits},
                                            {"_MAX_EXP", Limits::max_exponent},
                                            {"_MAX_10_EXP", Limits::max_exponent10},
                                            {"_MIN_EXP", Limits::min_exponent},
                                            {"_MIN_10_EXP", Limits::min_exponent10},
                                            {"_DECIMAL_DIG", Limits::max_digits10}};
    for (const auto& [name, value] : reals) {
        macros[prefix + name] = {"float", fmt::format("{:.17e}{}", value, suffix)};
        macros[fmt::format("__{}{}__", prefix, name)] = {"", macros[prefix + name].value};
    }
    for (const auto& [name, value] : counts) macros[prefix + name] = {"float", fmt::format("({})", value)};
}

void add_integer_limits(StandardMacros& macros, const std::string& header, const std::string& prefix,
                        int bits, std::string_view suffix) {
    const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits);
    macros[prefix + "_MAX"] = {header, fmt::format("{}{}", largest / 2, suffix)};
    macros[prefix + "_MIN"] = {header, fmt::format("(-{}{} - 1)", largest / 2, suffix)};
    macros["U" + prefix + "_MAX"] = {header, fmt::format("{}{}{}", largest, bits >= 32 ? "U" : "", suffix)};
}

void add_mathematical_constants(StandardMacros& macros) {
    namespace numbers = std::numbers;
    const std::map<std::string, double> constants{{"M_E", numbers::e},
                                                  {"M_LOG2E", numbers::log2e},
                                                  {"M_LOG10E", numbers::log10e},
                                                  {"M_LN2", numbers::ln2},
                                                  {"M_LN10", numbers::ln10},
                                                  {"M_PI", numbers::pi},
                                                  {"M_PI_2", numbers::pi / 2},
                                                  {"M_PI_4", numbers::pi / 4},
                                                  {"M_1_PI", numbers::inv_pi},
                                                  {"M_2_PI", 2 * numbers::inv_pi},
                                                  {"M_2_SQRTPI", 2 * numbers::inv_sqrtpi},
                                                  {"M_SQRT2", numbers::sqrt2},
                                                  {"M_SQRT1_2", numbers::sqrt2 / 2}};
    for (const auto& [name, value] : constants) {
        macros[name] = {"", fmt::format("{:.17e}", value)};
        macros[name + "f"] = {"", fmt::format("{:.17e}f", value)};
    }
}

StandardMacros make_standard_macros() {
    const std::string version = std::to_string(nvrtc_version());
    StandardMacros macros{{"INFINITY", {"", "__flagsweep_infinity"}},
                          {"HUGE_VALF", {"", "__flagsweep_infinity"}},
                          {"HUGE_VAL", {"", "static_cast<__flagsweep_f64>(__flagsweep_infinity)"}},
                          {"NAN", {"", "__flagsweep_nan"}},
                          {"MAXFLOAT", {"", "3.40282347e+38f"}},
                          {"FLT_RADIX", {"float", "2"}},
                          {"CHAR_BIT", {"", "8"}},
                          {"SCHAR_MAX", {"", "127"}},
                          {"SCHAR_MIN", {"", "(-128)"}},
                          {"SIZE_MAX", {"stdint", "18446744073709551615UL"}},
                          {"PTRDIFF_MAX", {"stdint", "9223372036854775807L"}},
                          {"RAND_MAX", {"", "2147483647"}},
                          {"EXIT_SUCCESS", {"", "0"}},
                          {"EXIT_FAILURE", {"", "1"}},
                          {"CUDA_VERSION", {"cuda", version}},
                          {"CUDART_VERSION", {"", version}},
                          {"__GNUC__", {"", std::to_string(__GNUC__)}},
                          {"__GNUC_MINOR__", {"", std::to_string(__GNUC_MINOR__)}}};
    for (const char* name :
         {"__NVCC__", "CUDA_DOUBLE_MATH_FUNCTIONS", "__linux__", "__linux", "__gnu_linux__", "__unix__",
          "__unix", "__ELF__", "__LP64__", "_LP64", "__STDC_HOSTED__",
#ifdef __x86_64__
          "__x86_64__", "__amd64__", "__SSE__", "__SSE2__"
#else
          "__aarch64__"
#endif
         })
        macros[name] = {"", "1"};
    // nvcc's device pass has these from the host's compiler.
    for (const auto& [name, value] : std::map<std::string, int>{{"__GNUG__", __GNUC__},
                                                                {"__CHAR_BIT__", 8},
                                                                {"__SIZEOF_INT__", 4},
                                                                {"__SIZEOF_LONG__", 8},
                                                                {"__SIZEOF_POINTER__", 8},
                                                                {"__SIZEOF_SIZE_T__", 8},
                                                                {"__SIZEOF_FLOAT__", 4},
                                                                {"__SIZEOF_DOUBLE__", 8},
                                                                {"__SIZEOF_INT128__", 16},
                                                                {"__FLT_EVAL_METHOD__", 0},
                                                                {"__FINITE_MATH_ONLY__", 0},
                                                                {"__BYTE_ORDER__", 1234},
                                                                {"__ORDER_LITTLE_ENDIAN__", 1234},
                                                                {"__ORDER_BIG_ENDIAN__", 4321}})
        macros[name] = {"", std::to_string(value)};
    add_mathematical_constants(macros);
    add_float_limits<float>(macros, "FLT", "f");
    add_float_limits<double>(macros, "DBL", "");
    add_integer_limits(macros, "", "CHAR", 8, "");
    add_integer_limits(macros, "", "SHRT", 16, "");
    add_integer_limits(macros, "", "INT", 32, "");
    add_integer_limits(macros, "", "LONG", 64, "L");
    add_integer_limits(macros, "", "LLONG", 64, "LL");
    for (const int bits : {8, 16, 32, 64})
        add_integer_limits(macros, "stdint", fmt::format("INT{}", bits), bits, bits == 64 ? "L" : "");
    return macros;
}

}  // namespace

const std::map<std::string, StandardMacro, std::less<>>& standard_macros() {
    static const StandardMacros macros = make_standard_macros();
    return macros;
}

}  // namespace flagsweep

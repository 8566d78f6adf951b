#include "toolchain/promote/counterparts.hpp"

#include <fmt/core.h>

#include <map>

#include "toolchain/source/standard_library.hpp"

namespace flagsweep {
namespace {

using Counterparts = std::map<std::string, Counterpart>;

/// A wrapper with one signature converts its arguments as the f32 function did, where a call of the
/// overloaded f64 name would be ambiguous or, with integers, choose another function.
/// In `signature` each letter is a type, the result's first. In `body` the arguments are `$0`, `$1`...
void add_wrapper(Counterparts& table, const std::string& name, std::string_view signature, std::string body) {
    static const std::map<char, std::string> types{
        {'d', "double"},        {'i', "int"},        {'l', "long"},
        {'L', "long long"},     {'u', "unsigned"},   {'U', "unsigned long long"},
        {'v', "void"},          {'D', "double*"},    {'I', "int*"},
        {'c', "const double*"}, {'s', "const char*"}};
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    for (std::size_t i = 1; i < signature.size(); ++i) {
        arguments.push_back(fmt::format("__x{}", i - 1));
        parameters.push_back(types.at(signature[i]) + " " + arguments.back());
    }
    body = replace_all(replace_all(body, "$*", join(arguments, ", ")), "$", "__x");
    const std::string wrapper = "__flagsweep_f64_" + replace_all(name, "__", "fast_");
    table[name] = {wrapper, fmt::format("__device__ inline {} {}({}) {{ return {}; }}\n",
                                        types.at(signature[0]), wrapper, join(parameters, ", "), body)};
}

void add_math_library(Counterparts& table) {
    const std::vector<std::pair<std::string_view, std::string_view>> families{
        {"dd", unary_math_functions},
        {"dd",
         "cospi sinpi exp10 erfinv erfcinv erfcx normcdf normcdfinv rsqrt rcbrt j0 j1 y0 y1 cyl_bessel_i0 "
         "cyl_bessel_i1"},
        {"ddd", binary_math_functions},
        {"ddd", "rhypot"},
        {"dddd", "fma norm3d rnorm3d"},
        {"ddddd", "norm4d rnorm4d"},
        {"dic", "norm rnorm"},
        {"ddi", "ldexp scalbn"},
        {"ddl", "scalbln"},
        {"did", "jn yn"},
        {"ddI", "frexp"},
        {"ddD", "modf"},
        {"dddI", "remquo"},
        {"vdDD", "sincos sincospi"},
        {"id", "ilogb"},
        {"ld", "lrint lround"},
        {"Ld", "llrint llround"},
        {"ds", "nan"}};
    for (const auto& [signature, names] : families) {
        for (const auto& name : split_at(names, " ")) {
            add_wrapper(table, name + "f", signature, name + "($*)");
            if (is_one_of(name, "exp exp10 log log2 log10 sin cos tan tanh pow sincos"))
                add_wrapper(table, "__" + name + "f", signature, name + "($*)");
        }
    }
    for (const char* name : {"fdividef", "__fdividef"}) add_wrapper(table, name, "ddd", "$0 / $1");
    for (const char* name : {"__saturatef", "saturate"})
        add_wrapper(table, name, "dd", "fmin(fmax($0, 0.0), 1.0)");
    add_wrapper(table, "__frsqrt_rn", "dd", "1.0 / sqrt($0)");
    for (const char* test : {"isnan", "isinf", "signbit"})
        add_wrapper(table, fmt::format("__{}f", test), "id", fmt::format("{}($0)", test));
    add_wrapper(table, "__finitef", "id", "isfinite($0)");
}

void add_rounded_intrinsics(Counterparts& table) {
    for (const std::string mode : {"_rn", "_rz", "_ru", "_rd"}) {
        for (const char* operation : {"add", "sub", "mul", "div", "rcp", "sqrt"})
            table[fmt::format("__f{}{}", operation, mode)] = {fmt::format("__d{}{}", operation, mode)};
        table["__fmaf" + mode] = table["__fmaf_ieee" + mode] = {"__fma" + mode};
        add_wrapper(table, "__double2float" + mode, "dd", "$0");
        for (const auto& [integer, letter] :
             std::map<std::string, char>{{"int", 'i'}, {"uint", 'u'}, {"ll", 'L'}, {"ull", 'U'}}) {
            table[fmt::format("__float2{}{}", integer, mode)] = {fmt::format("__double2{}{}", integer, mode)};
            add_wrapper(table, fmt::format("__{}2float{}", integer, mode), std::string{'d', letter},
                        "double($0)");
        }
    }
}

Counterparts make_counterparts() {
    Counterparts table{{"float", {"double"}},
                       {"float_t", {"double"}},
                       {"__flagsweep_infinity", {"static_cast<double>(__flagsweep_infinity)"}},
                       {"__flagsweep_nan", {"static_cast<double>(__flagsweep_nan)"}},
                       {"cuComplex", {"cuDoubleComplex"}},
                       {"cuFloatComplex", {"cuDoubleComplex"}},
                       {"make_cuComplex", {"make_cuDoubleComplex"}},
                       {"make_cuFloatComplex", {"make_cuDoubleComplex"}}};
    for (const std::string lanes : {"1", "2", "3", "4"}) {
        table["float" + lanes] = {"double" + lanes};
        table["make_float" + lanes] = {"make_double" + lanes};
    }
    for (const auto& name : split_at("cuCreal cuCimag cuConj cuCadd cuCsub cuCmul cuCdiv cuCabs cuCfma", " "))
        table[name + "f"] = {name};
    add_math_library(table);
    add_rounded_intrinsics(table);
    return table;
}

}  // namespace

std::optional<Counterpart> f64_counterpart(const std::string& name) {
    static const Counterparts table = make_counterparts();
    const auto found = table.find(name);
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace flagsweep

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"
#include "model/variant.hpp"

namespace flagsweep {

/// One choice of a kernel's params, defines and input generators.
struct AxisPoint {
    Scope scope;
    NamedTexts params;
    NamedTexts defines;
    NamedTexts varying_inits;
    std::map<const Argument*, const Expression*> inits;
};

/// Before `where`, and with repeats.
double count_combinations(const KernelConfig& kernel);

/// Whether `where` is seen to keep more than `count` points without making any. False proves nothing.
bool surely_keeps_more_than(const KernelConfig& kernel, double count);

/// Every combination that `where` keeps, each once.
void for_each_axis_point(const KernelConfig& kernel, const std::function<void(const AxisPoint&)>& visit);

/// Replaces the values of params and defines, from `NAME=V1,V2`.
void apply_setting(Config& config, const std::string& setting);

/// What `-D` gets for a value that may be an expression in the params.
std::string define_text(const Text& value, const Scope& scope);

/// These throw InputError at the expression; `what` names it there.
long double number_of(const Expression& expression, const Scope& scope, std::string_view what);
std::uint64_t whole_number_of(const Expression& expression, const Scope& scope, std::string_view what,
                              std::uint64_t least, std::uint64_t most);

}  // namespace flagsweep

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cases/toml/plan/axes.hpp"

namespace flagsweep {
namespace {

/// Splits at the commas that are outside brackets.
std::vector<Text> split_setting_values(std::string_view list, const SourcePosition& position) {
    std::vector<Text> values{{"", position}};
    int depth = 0;
    for (const char letter : list) {
        depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
        if (letter == ',' && depth == 0)
            values.push_back({"", position});
        else
            values.back().value += letter;
    }
    for (Text& value : values) {
        value.value = std::string(trim(value.value));
        if (value.value.empty()) throw InputError(position, "a value is missing; write NAME=V1,V2");
    }
    return values;
}

}  // namespace

void apply_setting(Config& config, const std::string& setting) {
    const SourcePosition position{"--set " + setting};
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw InputError(position, "write NAME=V1,V2");
    const std::string name(trim(std::string_view(setting).substr(0, equals)));
    const std::vector<Text> values =
        split_setting_values(std::string_view(setting).substr(equals + 1), position);
    config.settings.push_back(setting);
    std::vector<std::string> known;
    const auto replace_in = [&](std::vector<Axis>& axes) {
        for (Axis& axis : axes) {
            known.push_back(axis.name.value);
            if (axis.name.value == name) axis.values = values;
        }
    };
    for (KernelConfig& kernel : config.kernels) {
        replace_in(kernel.params);
        replace_in(kernel.defines);
        std::ranges::for_each(kernel.cases, replace_in);
    }
    if (std::ranges::count(known, name) == 0)
        throw InputError(position, fmt::format("no kernel has a param or define '{}'{}", name,
                                               spelling_hint(name, known)));
}

}  // namespace flagsweep

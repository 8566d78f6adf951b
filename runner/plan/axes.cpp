#include "plan/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/text.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_combinations = 1'000'000;

struct ResolvedValue {
    Value value;
    std::string text;
};

std::optional<Expression> try_parse(const Text& text) {
    try {
        return Expression::parse(text.value, text.position);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// A number where the text is an expression that can be evaluated, and otherwise a word.
ResolvedValue resolve_value(const Text& text, const Scope& scope, bool is_define) {
    if (text.value == "true" || text.value == "false")
        return {text.value == "true" ? 1.0L : 0.0L, text.value};
    const auto expression = try_parse(text);
    const bool lone_word = is_identifier(text.value) && !scope.contains(text.value) && text.value != "inf";
    if (!expression || lone_word) return {text.value, text.value};
    Value value;
    try {
        value = expression->evaluate(scope);
    } catch (const InputError&) {
        if (!is_define) throw;
        return {text.value, text.value};  // C that only the compiler understands
    }
    const auto names = expression->names();
    const bool uses_params =
        std::ranges::any_of(names, [&](const std::string& name) { return scope.contains(name); });
    const auto has = [&](std::string_view part) { return text.value.find(part) != std::string::npos; };
    const bool is_plain_c = names.empty() && !has("**") && !has("//") && !has("(");
    // In C, 1.0 is not 1: a define's own spelling reaches the compiler.
    if (is_define && !uses_params && (is_plain_c || has("."))) return {value, text.value};
    return {value, to_string(value)};
}

struct ChosenValue {
    std::string name;
    Text text;
    bool is_define = false;
};

/// Resolves each value after the ones that it names.
void resolve_into(AxisPoint& point, const std::vector<ChosenValue>& chosen) {
    std::map<std::string, std::string> texts;
    std::set<std::string> started;
    const std::function<void(const ChosenValue&)> resolve = [&](const ChosenValue& item) {
        if (texts.contains(item.name)) return;
        if (!started.insert(item.name).second)
            throw InputError(item.text.position, fmt::format("'{}' depends on itself", item.name));
        const auto expression = try_parse(item.text);
        for (const std::string& name : expression ? expression->names() : std::vector<std::string>{}) {
            const auto needed = std::ranges::find(chosen, name, &ChosenValue::name);
            if (needed != chosen.end() && name != item.name) resolve(*needed);
        }
        ResolvedValue resolved = resolve_value(item.text, point.scope, item.is_define);
        point.scope[item.name] = std::move(resolved.value);
        texts[item.name] = std::move(resolved.text);
    };
    for (const ChosenValue& item : chosen) {
        resolve(item);
        (item.is_define ? point.defines : point.params).emplace_back(item.name, texts[item.name]);
    }
}

void collect_generated(const std::vector<Argument>& arguments, std::vector<const Argument*>& generated) {
    for (const Argument& argument : arguments) {
        if (!argument.init.empty()) generated.push_back(&argument);
        collect_generated(argument.fields, generated);
    }
}

bool names_axis(const std::vector<Axis>& axes, const std::string& name) {
    return std::ranges::any_of(axes, [&](const Axis& axis) { return axis.name.value == name; });
}

/// Advances like an odometer, last digit fastest; false once it has gone round.
bool next_combination(std::vector<std::size_t>& digits, const std::vector<std::size_t>& bases) {
    for (std::size_t place = digits.size(); place-- > 0;) {
        if (++digits[place] < bases[place]) return true;
        digits[place] = 0;
    }
    return false;
}

/// A `cases` entry's own values stand in for params and defines of the same name.
void expand_case(const KernelConfig& kernel, std::vector<Axis> axes, std::vector<AxisPoint>& points) {
    for (const auto* shared : {&kernel.params, &kernel.defines}) {
        for (const Axis& axis : *shared) {
            if (!names_axis(axes, axis.name.value)) axes.push_back(axis);
        }
    }
    std::vector<const Argument*> generated;
    collect_generated(kernel.arguments, generated);
    std::vector<std::size_t> bases;
    bases.reserve(axes.size() + generated.size());
    for (const Axis& axis : axes) bases.push_back(axis.values.size());
    for (const Argument* argument : generated) bases.push_back(argument->init.size());
    double count = 1;
    for (const std::size_t base : bases) count *= static_cast<double>(base);
    if (count + static_cast<double>(points.size()) > most_combinations)
        throw InputError(kernel.name.position,
                         fmt::format("the kernel's axes make more than {} cases", most_combinations));

    std::vector<std::size_t> digits(bases.size());
    do {
        std::vector<ChosenValue> chosen;
        auto digit = digits.begin();
        chosen.reserve(axes.size());
        for (const Axis& axis : axes)
            chosen.push_back(
                {axis.name.value, axis.values[*digit++], names_axis(kernel.defines, axis.name.value)});
        AxisPoint point;
        resolve_into(point, chosen);
        for (const Argument* argument : generated) {
            const Expression& init = argument->init[*digit++];
            point.inits[argument] = &init;
            if (argument->init.size() > 1)
                point.varying_inits.emplace_back(argument->name.value, init.text());
        }
        const auto holds = [&](const Expression& condition) {
            return number_of(condition, point.scope, "'where'") != 0;
        };
        if (std::ranges::all_of(kernel.where, holds)) points.push_back(std::move(point));
    } while (next_combination(digits, bases));
}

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

std::vector<AxisPoint> expand_axes(const KernelConfig& kernel) {
    std::vector<AxisPoint> points;
    if (kernel.cases.empty()) expand_case(kernel, {}, points);
    for (const std::vector<Axis>& axes : kernel.cases) expand_case(kernel, axes, points);
    if (points.empty())
        throw InputError(kernel.where.front().position(), "'where' holds for none of the kernel's cases");
    std::set<std::array<NamedTexts, 3>> seen;
    std::erase_if(points, [&](const AxisPoint& point) {
        return !seen.insert({point.params, point.defines, point.varying_inits}).second;
    });
    return points;
}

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

std::string define_text(const Text& value, const Scope& scope) {
    return resolve_value(value, scope, true).text;
}

long double number_of(const Expression& expression, const Scope& scope, std::string_view what) {
    const Value value = expression.evaluate(scope);
    if (const auto* number = std::get_if<long double>(&value)) return *number;
    throw InputError(expression.position(),
                     fmt::format("{} must be a number, not the word '{}'", what, to_string(value)));
}

std::uint64_t whole_number_of(const Expression& expression, const Scope& scope, std::string_view what,
                              std::uint64_t least, std::uint64_t most) {
    const long double number = number_of(expression, scope, what);
    const bool whole = number == std::floor(number);
    if (whole && number >= least && number <= most) return static_cast<std::uint64_t>(number);
    const std::string found = expression.text() == to_string(number)
                                  ? fmt::format("not {}", to_string(number))
                                  : fmt::format("but {} is {}", expression.text(), to_string(number));
    const std::string wanted = !whole           ? "a whole number"
                               : number < least ? fmt::format("at least {}", least)
                                                : fmt::format("at most {}", most);
    const bool divides = !whole && expression.text().find('/') != std::string::npos;
    throw InputError(expression.position(),
                     fmt::format("{} must be {}, {}{}", what, wanted, found,
                                 divides ? "; ceil_div(a, b) rounds up, and // rounds down" : ""));
}

}  // namespace flagsweep

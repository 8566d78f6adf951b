#include "cases/toml/plan/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/activity.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"
#include "expr/node.hpp"
#include "expr/sieve.hpp"

namespace flagsweep {
namespace {

struct ResolvedValue {
    Value value;
    std::string text;
};

/// A value of a param or define, parsed once for all the cases that have it.
struct ParsedValue {
    const Text* text = nullptr;
    std::optional<Expression> expression;
    std::vector<std::string> names;  // that the expression reads
};

ParsedValue parse_value(const Text& text) {
    try {
        const Expression expression = Expression::parse(text.value, text.position);
        return {&text, expression, expression.names()};
    } catch (const InputError&) {
        return {&text};
    }
}

/// A number where the text is an expression that can be evaluated, and otherwise a word.
ResolvedValue resolve_value(const ParsedValue& parsed, const Scope& scope, bool is_define) {
    const Text& text = *parsed.text;
    if (text.value == "true" || text.value == "false")
        return {text.value == "true" ? 1.0L : 0.0L, text.value};
    const bool lone_word = is_identifier(text.value) && !scope.contains(text.value) && text.value != "inf";
    if (!parsed.expression || lone_word) return {text.value, text.value};
    Value value;
    try {
        value = parsed.expression->evaluate(scope);
    } catch (const InputError&) {
        if (!is_define) throw;
        return {text.value, text.value};  // C that only the compiler understands
    }
    const bool uses_params =
        std::ranges::any_of(parsed.names, [&](const std::string& name) { return scope.contains(name); });
    const auto has = [&](std::string_view part) { return text.value.find(part) != std::string::npos; };
    const bool is_plain_c = parsed.names.empty() && !has("**") && !has("//") && !has("(");
    // In C, 1.0 is not 1: a define's own spelling reaches the compiler.
    if (is_define && !uses_params && (is_plain_c || has("."))) return {value, text.value};
    return {value, to_string(value)};
}

struct ParsedAxis {
    std::string name;
    std::vector<ParsedValue> values;
    bool is_define = false;
};

/// Gives each axis its chosen value, after the axes that the value names.
class AxisResolver {
public:
    explicit AxisResolver(const std::vector<const ParsedAxis*>& axes) : axes_(axes) {
        for (std::size_t index = 0; index < axes.size(); ++index) index_of_[axes[index]->name] = index;
        for (const ParsedAxis* axis : axes) {
            std::set<std::size_t>& read = axes_read_.emplace_back();
            for (const ParsedValue& value : axis->values)
                if (value.expression) add_axes_read(*value.expression, read);
            fixed_.emplace_back(read.empty() ? axis->values.size() : 0);
        }
    }

    /// For a Sieve that is shown `digits`.
    Odometer odometer(const std::vector<std::size_t>& bases, const std::vector<std::size_t>& digits) {
        Odometer odometer{.bases = bases, .scope = [this, &digits] { return point_at(digits).scope; }};
        for (std::size_t index = 0; index < axes_.size(); ++index) {
            const ParsedAxis& axis = *axes_[index];
            odometer.places_of[axis.name] = places_behind(index);
            const ParsedValue& first = axis.values.front();
            const auto is_resolved_before = [&](std::size_t other) {
                return other != index && std::ranges::count(first.names, axes_[other]->name) > 0;
            };
            if (axis.values.size() == 1 && first.expression &&
                std::ranges::all_of(axes_read_[index], is_resolved_before))
                odometer.formulas[axis.name] = &*first.expression;
        }
        return odometer;
    }

    /// Whether other digits surely give another point.
    bool never_repeats() {
        for (std::size_t index = 0; index < axes_.size(); ++index) {
            if (axes_[index]->values.size() == 1) continue;
            std::set<std::string> texts;
            for (std::size_t digit = 0; digit < fixed_[index].size(); ++digit)
                texts.insert(value_at(index, digit, {}).text);
            if (texts.size() != axes_[index]->values.size()) return false;
        }
        return true;
    }

    AxisPoint point_at(const std::vector<std::size_t>& digits) {
        AxisPoint point;
        texts_.assign(axes_.size(), std::nullopt);
        started_.assign(axes_.size(), false);
        for (std::size_t index = 0; index < axes_.size(); ++index)
            (axes_[index]->is_define ? point.defines : point.params)
                .emplace_back(axes_[index]->name, resolve(index, digits, point.scope));
        return point;
    }

private:
    /// The axes whose digits can change the value of this one.
    std::vector<std::size_t> places_behind(std::size_t index) const {
        std::set<std::size_t> places{index};
        for (std::vector<std::size_t> unread{index}; !unread.empty();) {
            const std::size_t next = unread.back();
            unread.pop_back();
            for (const std::size_t other : axes_read_[next])
                if (places.insert(other).second) unread.push_back(other);
        }
        std::erase_if(places, [&](std::size_t place) { return axes_[place]->values.size() == 1; });
        return {places.begin(), places.end()};
    }

    void add_axes_read(const Expression& expression, std::set<std::size_t>& read) const {
        for_each_node(expression.root(), [&](const ExpressionNode& node) {
            if (const auto axis = index_of_.find(node.text); axis != index_of_.end())
                read.insert(axis->second);
        });
    }

    ResolvedValue value_at(std::size_t index, std::size_t digit, const Scope& scope) {
        const ParsedAxis& axis = *axes_[index];
        if (fixed_[index].empty()) return resolve_value(axis.values[digit], scope, axis.is_define);
        auto& known = fixed_[index][digit];
        return known ? *known : known.emplace(resolve_value(axis.values[digit], scope, axis.is_define));
    }

    const std::string& resolve(std::size_t index, const std::vector<std::size_t>& digits, Scope& scope) {
        if (const auto& text = texts_[index]) return *text;
        const ParsedAxis& axis = *axes_[index];
        const ParsedValue& value = axis.values[digits[index]];
        if (started_[index])
            throw InputError(value.text->position, fmt::format("'{}' depends on itself", axis.name));
        started_[index] = true;
        for (const std::string& name : value.names) {
            const auto needed = index_of_.find(name);
            if (needed != index_of_.end() && needed->second != index) resolve(needed->second, digits, scope);
        }
        ResolvedValue resolved = value_at(index, digits[index], scope);
        scope[axis.name] = std::move(resolved.value);
        return texts_[index].emplace(std::move(resolved.text));
    }

    const std::vector<const ParsedAxis*>& axes_;
    std::map<std::string_view, std::size_t> index_of_;
    std::vector<std::set<std::size_t>> axes_read_;
    /// The values of the axes that read no other.
    std::vector<std::vector<std::optional<ResolvedValue>>> fixed_;
    std::vector<std::optional<std::string>> texts_;
    std::vector<bool> started_;
};

void collect_generated(const std::vector<Argument>& arguments, std::vector<const Argument*>& generated) {
    for (const Argument& argument : arguments) {
        if (!argument.init.empty()) generated.push_back(&argument);
        collect_generated(argument.fields, generated);
        collect_generated(argument.members, generated);
    }
}

bool names_axis(const std::vector<Axis>& axes, const std::string& name) {
    return std::ranges::any_of(axes, [&](const Axis& axis) { return axis.name.value == name; });
}

/// Advances like an odometer, last digit fastest, to the next change in the first `places`; false once it has
/// gone round.
bool next_combination(std::vector<std::size_t>& digits, const std::vector<std::size_t>& bases,
                      std::size_t places) {
    for (std::size_t place = places; place < digits.size(); ++place) digits[place] = 0;
    for (std::size_t place = places; place-- > 0;) {
        if (++digits[place] < bases[place]) return true;
        digits[place] = 0;
    }
    return false;
}

void parse_axes(const std::vector<Axis>& axes, const KernelConfig& kernel, std::vector<ParsedAxis>& parsed) {
    for (const Axis& axis : axes) {
        parsed.push_back({.name = axis.name.value, .is_define = names_axis(kernel.defines, axis.name.value)});
        std::ranges::transform(axis.values, std::back_inserter(parsed.back().values), parse_value);
    }
}

/// The entries of `cases`, or one with no values of its own. These stand in for params and defines of the
/// same name.
const std::vector<std::vector<Axis>>& case_entries(const KernelConfig& kernel) {
    static const std::vector<std::vector<Axis>> one_empty(1);
    return kernel.cases.empty() ? one_empty : kernel.cases;
}

void for_each_entry(const KernelConfig& kernel,
                    const std::function<void(const std::vector<const ParsedAxis*>&)>& visit) {
    std::vector<ParsedAxis> shared;
    parse_axes(kernel.params, kernel, shared);
    parse_axes(kernel.defines, kernel, shared);
    for (const std::vector<Axis>& entry : case_entries(kernel)) {
        std::vector<ParsedAxis> own;
        parse_axes(entry, kernel, own);
        std::vector<const ParsedAxis*> axes;
        axes.reserve(own.size() + shared.size());
        for (const ParsedAxis& axis : own) axes.push_back(&axis);
        for (const ParsedAxis& axis : shared)
            if (!names_axis(entry, axis.name)) axes.push_back(&axis);
        visit(axes);
    }
}

std::vector<std::size_t> bases_of(const std::vector<const ParsedAxis*>& axes) {
    std::vector<std::size_t> bases;
    bases.reserve(axes.size());
    for (const ParsedAxis* axis : axes) bases.push_back(axis->values.size());
    return bases;
}

void for_each_combination(const std::vector<const ParsedAxis*>& axes,
                          const std::vector<const Argument*>& generated,
                          const std::vector<Expression>& conditions,
                          const std::function<void(const AxisPoint&)>& visit) {
    std::vector<std::size_t> bases = bases_of(axes);
    bases.reserve(axes.size() + generated.size());
    for (const Argument* argument : generated) bases.push_back(argument->init.size());
    AxisResolver resolver(axes);
    std::vector<std::size_t> digits(bases.size());
    Sieve sieve(conditions, conditions.empty() ? Odometer{bases} : resolver.odometer(bases, digits));
    std::size_t places = 0;
    do {
        const Sieve::Verdict verdict = sieve.judge(digits);
        const bool is_rejected = verdict.holds.has_value() && !*verdict.holds;
        places = is_rejected ? verdict.places_read : digits.size();
        if (is_rejected) continue;
        AxisPoint point = resolver.point_at(digits);
        const auto holds = [&](const Expression& condition) {
            return number_of(condition, point.scope, "'where'") != 0;
        };
        if (!verdict.holds && !std::ranges::all_of(conditions, holds)) continue;
        for (std::size_t place = axes.size(); const Argument* argument : generated) {
            const Expression& init = argument->init[digits[place++]];
            point.inits[argument] = &init;
            if (argument->init.size() > 1)
                point.varying_inits.emplace_back(argument->name.value, init.text());
        }
        visit(point);
    } while (next_combination(digits, bases, places));
}

Digest identity_of(const AxisPoint& point) {
    std::string all;
    for (const NamedTexts* axes : {&point.params, &point.defines, &point.varying_inits}) {
        for (const auto& [name, value] : *axes)
            all.append(name).append(1, '\0').append(value).append(1, '\0');
        all += '\0';
    }
    return digest_of(all);
}

}  // namespace

double count_combinations(const KernelConfig& kernel) {
    std::vector<const Argument*> generated;
    collect_generated(kernel.arguments, generated);
    double count = 0;
    for (const std::vector<Axis>& own : case_entries(kernel)) {
        double product = 1;
        for (const auto* axes : {&own, &kernel.params, &kernel.defines}) {
            for (const Axis& axis : *axes)
                if (axes == &own || !names_axis(own, axis.name.value))
                    product *= static_cast<double>(axis.values.size());
        }
        count += product;
    }
    for (const Argument* argument : generated) count *= static_cast<double>(argument->init.size());
    return count;
}

bool surely_keeps_more_than(const KernelConfig& kernel, double count) {
    bool keeps_more = false;
    for_each_entry(kernel, [&](const std::vector<const ParsedAxis*>& axes) {
        AxisResolver resolver(axes);
        if (keeps_more || !resolver.never_repeats()) return;
        const std::vector<std::size_t> bases = bases_of(axes);
        std::vector<std::size_t> digits(bases.size());
        Sieve sieve(kernel.where, resolver.odometer(bases, digits));
        double kept = 0;
        std::size_t places = 0;
        do {
            const Sieve::Verdict verdict = sieve.judge(digits);
            places = verdict.holds.value_or(true) ? digits.size() : verdict.places_read;
            keeps_more = verdict.holds.value_or(false) && ++kept > count;
        } while (!keeps_more && next_combination(digits, bases, places));
    });
    return keeps_more;
}

void for_each_axis_point(const KernelConfig& kernel, const std::function<void(const AxisPoint&)>& visit) {
    std::vector<const Argument*> generated;
    collect_generated(kernel.arguments, generated);
    std::set<Digest> seen;
    const auto visit_if_new = [&](const AxisPoint& point) {
        if (seen.insert(identity_of(point)).second) visit(point);
    };
    const Activity planning(fmt::format("going through the cases of '{}'", kernel.name.value));
    for_each_entry(kernel, [&](const std::vector<const ParsedAxis*>& axes) {
        for_each_combination(axes, generated, kernel.where, visit_if_new);
    });
    if (seen.empty())
        throw InputError(kernel.where.front().position(), "'where' holds for none of the kernel's cases");
}

std::string define_text(const Text& value, const Scope& scope) {
    return resolve_value(parse_value(value), scope, true).text;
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

#include "expr/sieve.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "expr/scalar.hpp"

namespace flagsweep {

struct Sieve::Estimate {
    enum class Kind : std::uint8_t { unknown, whole, inexact, word };

    Kind kind = Kind::unknown;
    double value = 0;  // a word's is its number among the words
    double error = 0;

    /// Below this, doubles add, multiply and divide whole numbers as exact arithmetic does.
    static constexpr double whole_limit = 0x1p52;

    static Estimate whole(double value) {
        return std::fabs(value) < whole_limit ? Estimate{Kind::whole, value} : near(value, 0);
    }

    /// The margin covers this rounding, that of the bound, and the one that comes before a comparison.
    static Estimate near(double value, double error) {
        error = error * (1 + 0x1p-40) + std::fabs(value) * 0x1p-50 + 0x1p-900;
        return std::isfinite(error) ? Estimate{Kind::inexact, value, error} : Estimate{};
    }

    static Estimate of(const Real& x) {
        return x.is_integer() && x.is_finite() ? whole(x.to_double()) : near(x.to_double(), 0);
    }
    static Estimate truth(bool holds) { return {Kind::whole, holds ? 1.0 : 0.0}; }

    bool is_number() const { return kind == Kind::whole || kind == Kind::inexact; }

    /// Whether two numbers compare as their estimates do.
    bool compares_with(const Estimate& other) const {
        return is_number() && other.is_number() &&
               std::fabs(value - other.value) >= 2 * (error + other.error);
    }

    /// Of an inexact number.
    Estimate put_through(std::string_view function) const {
        if (function == "abs" || function == "fabs") return near(std::fabs(value), error);
        if (std::floor(value - 2 * error) != std::floor(value + 2 * error)) return {};
        if (function == "floor") return whole(std::floor(value));
        return function == "ceil" ? whole(std::ceil(value)) : Estimate();
    }

    bool is_surely_zero_or_not() const { return compares_with(truth(false)); }
};

struct Sieve::Term {
    const Expression* expression = nullptr;
    const ExpressionNode* node = nullptr;
    std::vector<Term> operands;
    std::vector<std::size_t> places;
    /// False if evaluating it is an error, whichever branches are taken.
    bool is_sound = true;
    /// Neighbouring combinations differ in few digits, so most terms keep their value.
    std::size_t reach = 0;  // one more than the last of `places`
    std::size_t version = 0;
    Estimate latest;
    std::size_t places_read = 0;
    /// The precise values met so far, by the digits at `places`, or by a function's arguments.
    std::size_t table_size = 0;  // 0 if there are too many
    std::vector<std::optional<Estimate>> table;
    std::map<std::array<std::uint64_t, 3>, Estimate> calls;
};

namespace {

constexpr std::size_t most_remembered = 1 << 16;

}  // namespace

Sieve::Sieve(std::span<const Expression> conditions, Odometer odometer)
    : odometer_(std::move(odometer)), digits_(odometer_.bases.size()), versions_(digits_.size() + 1, 1) {
    for (const Expression& condition : conditions)
        conditions_.push_back(term_for(condition, condition.root()));
}

Sieve::~Sieve() = default;

Sieve::Term Sieve::term_for(const Expression& expression, const ExpressionNode& node) {
    using Kind = ExpressionNode::Kind;
    Term term{.expression = &expression, .node = &node};
    term.is_sound = node.kind != Kind::draw && node.kind != Kind::reduction && node.kind != Kind::element;
    std::set<std::size_t> places;
    if (const auto named = odometer_.places_of.find(node.text);
        named != odometer_.places_of.end() && (node.kind == Kind::name || node.kind == Kind::size_of))
        places.insert(named->second.begin(), named->second.end());
    else if (node.kind == Kind::name)
        term.is_sound = find_constant(node.text) != nullptr;
    for (const ExpressionNode& operand : node.operands) {
        const Term& part = term.operands.emplace_back(term_for(expression, operand));
        places.insert(part.places.begin(), part.places.end());
        term.is_sound &= part.is_sound;
    }
    term.places.assign(places.begin(), places.end());
    term.reach = places.empty() ? 0 : term.places.back() + 1;
    term.table_size = 1;
    for (const std::size_t place : places) {
        term.table_size *= odometer_.bases[place];
        if (term.table_size > most_remembered && places.size() > 1) term.table_size = 0;
    }
    if (const auto formula = odometer_.formulas.find(node.text);
        node.kind == Kind::name && term.table_size == 0 && formula != odometer_.formulas.end() &&
        formulas_left_ > 0) {
        --formulas_left_;
        Term meaning = term_for(*formula->second, formula->second->root());
        if (meaning.is_sound) term.operands.push_back(std::move(meaning));
    }
    return term;
}

Sieve::Verdict Sieve::judge(std::span<const std::size_t> digits) {
    std::size_t place = 0;
    while (place < digits.size() && digits[place] == digits_[place]) ++place;
    for (; place < digits.size(); ++place) {
        digits_[place] = digits[place];
        ++versions_[place + 1];
    }
    places_read_ = 0;
    for (Term& condition : conditions_) {
        const Estimate result = condition.is_sound ? estimate(condition) : Estimate();
        if (!result.is_surely_zero_or_not()) return {};
        if (result.value == 0) return {false, places_read_};
    }
    return {true, places_read_};
}

Sieve::Estimate Sieve::estimate(Term& term) {
    if (term.version != versions_[term.reach]) {
        const std::size_t before = std::exchange(places_read_, 0);
        term.latest = compute(term);
        term.places_read = std::exchange(places_read_, before);
        term.version = versions_[term.reach];
    }
    places_read_ = std::max(places_read_, term.places_read);
    return term.latest;
}

Sieve::Estimate Sieve::compute(Term& term) {
    if (term.node->kind == ExpressionNode::Kind::operation) {
        const Estimate result = operate(term);
        if (result.kind != Estimate::Kind::unknown) return result;
    }
    if (term.table_size != 0) return look_up(term);
    if (term.node->kind == ExpressionNode::Kind::function) return call(term);
    if (term.node->kind != ExpressionNode::Kind::name || term.operands.empty()) return {};
    // A name's value has been rounded to a double.
    const Estimate value = estimate(term.operands[0]);
    return value.kind == Estimate::Kind::inexact ? Estimate::near(value.value, value.error) : value;
}

Sieve::Estimate Sieve::operate(Term& term) {
    using Kind = Estimate::Kind;
    const Operator op = term.node->op;
    const Estimate a = estimate(term.operands[0]);
    if (op >= Operator::logical_not) {
        if (!a.is_surely_zero_or_not()) return {};
        const bool holds = a.value != 0;
        if (op == Operator::logical_not) return Estimate::truth(!holds);
        if (op == Operator::choose) return estimate(term.operands[holds ? 1 : 2]);
        if (holds == (op == Operator::logical_or)) return Estimate::truth(holds);
        const Estimate b = estimate(term.operands[1]);
        return b.is_surely_zero_or_not() ? Estimate::truth(b.value != 0) : Estimate();
    }
    if (a.kind == Kind::unknown) return {};
    const Estimate b = term.operands.size() > 1 ? estimate(term.operands[1]) : a;
    if (b.kind == Kind::unknown) return {};
    if (a.kind == Kind::word || b.kind == Kind::word) {
        if (op != Operator::equal && op != Operator::not_equal) return {};
        return Estimate::truth((a.kind == b.kind && a.value == b.value) == (op == Operator::equal));
    }

    const bool are_whole = a.kind == Kind::whole && b.kind == Kind::whole;
    const auto rounded = [&](double value, double error) {
        return are_whole ? Estimate::whole(value) : Estimate::near(value, error);
    };
    switch (op) {
        case Operator::negate: return rounded(-a.value, a.error);
        case Operator::add: return rounded(a.value + b.value, a.error + b.error);
        case Operator::subtract: return rounded(a.value - b.value, a.error + b.error);
        case Operator::multiply:
            return rounded(a.value * b.value,
                           a.error * (std::fabs(b.value) + b.error) + b.error * std::fabs(a.value));
        case Operator::divide: {
            if (b.value == 0 || !b.is_surely_zero_or_not()) return {};
            const double quotient = a.value / b.value;
            if (are_whole && quotient == std::floor(quotient)) return Estimate::whole(quotient);
            return Estimate::near(quotient,
                                  (a.error + b.error * std::fabs(quotient)) / (std::fabs(b.value) - b.error));
        }
        default: break;
    }
    const bool selects = op == Operator::minimum || op == Operator::maximum;
    if (is_comparison(op) ? !a.compares_with(b) : !selects && !are_whole) return {};
    if (is_integer_division(op) && b.value == 0) return {};
    double result = 0;
    apply_operator(op, &a.value, &b.value, &b.value, {&result, 1});
    return selects ? rounded(result, std::max(a.error, b.error)) : Estimate::whole(result);
}

Sieve::Estimate Sieve::call(Term& term) {
    std::array<std::uint64_t, 3> key{};
    for (std::size_t k = 0; k < term.operands.size(); ++k) {
        const Estimate argument = estimate(term.operands[k]);
        if (argument.kind == Estimate::Kind::inexact) return argument.put_through(term.node->function->name);
        if (argument.kind != Estimate::Kind::whole) return {};
        key.at(k) = std::bit_cast<std::uint64_t>(argument.value);
    }
    if (const auto known = term.calls.find(key); known != term.calls.end()) return known->second;
    if (term.calls.size() == most_remembered) term.calls.clear();
    std::array<Real, 3> arguments;
    std::ranges::transform(key, arguments.begin(),
                           [](std::uint64_t bits) { return Real(std::bit_cast<double>(bits)); });
    return term.calls[key] = Estimate::of(term.node->function->precise(arguments.data()));
}

Sieve::Estimate Sieve::look_up(Term& term) {
    std::size_t index = 0;
    for (const std::size_t place : term.places) {
        index = index * odometer_.bases[place] + digits_[place];
        places_read_ = std::max(places_read_, place + 1);
    }
    if (term.table.empty()) term.table.resize(term.table_size);
    std::optional<Estimate>& known = term.table[index];
    return known ? *known : known.emplace(evaluate(term));
}

Sieve::Estimate Sieve::evaluate(const Term& term) {
    try {
        const Scope scope = odometer_.scope();
        const PreciseValue value = ScalarEvaluator(*term.expression, scope).value(*term.node);
        if (const auto* number = std::get_if<Real>(&value)) return Estimate::of(*number);
        const auto word = words_.try_emplace(std::get<std::string>(value), words_.size()).first;
        return {Estimate::Kind::word, static_cast<double>(word->second)};
    } catch (const InputError&) {
        return {};  // the caller's own evaluation reports it
    }
}

}  // namespace flagsweep

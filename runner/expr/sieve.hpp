#pragma once

#include <optional>
#include <span>

#include "expr/expression.hpp"

namespace flagsweep {

/// Combinations of values, counted as on an odometer.
struct Odometer {
    std::vector<std::size_t> bases;
    /// The places whose digits can change each name's value, in order.
    std::map<std::string, std::vector<std::size_t>, std::less<>> places_of;
    /// Names that always stand for one expression in the others.
    std::map<std::string, const Expression*, std::less<>> formulas;
    /// At the present digits. It may throw InputError.
    std::function<Scope()> scope;
};

/// Tests conditions on millions of combinations. It computes in doubles with a bound on their error, and
/// answers only where `Expression::evaluate` must give the same answer.
class Sieve {
public:
    struct Verdict {
        /// Whether all the conditions hold. Nothing if that is too close to call, or an error.
        std::optional<bool> holds;
        /// An answer stands for all combinations that have the same digits in this many first places.
        std::size_t places_read = 0;
    };

    /// The conditions must outlive it.
    Sieve(std::span<const Expression> conditions, Odometer odometer);
    ~Sieve();

    Verdict judge(std::span<const std::size_t> digits);

private:
    struct Estimate;
    struct Term;

    Term term_for(const Expression& expression, const ExpressionNode& node);
    Estimate estimate(Term& term);
    Estimate compute(Term& term);
    Estimate operate(Term& term);
    Estimate call(Term& term);
    Estimate look_up(Term& term);
    Estimate evaluate(const Term& term);

    Odometer odometer_;
    std::vector<Term> conditions_;
    std::map<std::string, std::size_t> words_;
    std::size_t formulas_left_ = 64;  // which ends a cycle
    std::vector<std::size_t> digits_;
    /// For each count of first places, a number that changes whenever one of their digits does.
    std::vector<std::size_t> versions_;
    std::size_t places_read_ = 0;
};

}  // namespace flagsweep

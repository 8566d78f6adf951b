#include "reference/formula_bounds.hpp"

#include <algorithm>
#include <array>

#include "reference/estimate.hpp"

// Running error analysis: each result's bound is what its operands' bounds can do to it, plus its own
// rounding. The bounds are rounded too, by far less than the margin that they are held to.
namespace flagsweep {
namespace {

bool is_exact_zero(const Bounded& x) { return x.value == 0 && x.error == 0; }
bool has_known_sign(const Bounded& x) { return x.error == 0 || std::fabs(x.value) > 2 * x.error; }
bool is_truly_nonfinite(const Bounded& x) { return x.error == 0 && !std::isfinite(x.value); }
bool is_small_integer(const Bounded& x) {
    return x.error == 0 && std::fabs(x.value) < 0x1p52 && x.value == std::floor(x.value);
}

/// Below 2^-900 neither a result nor the residual that measures its rounding is safe from underflow.
double underflow_error(double value) { return std::fabs(value) < 0x1p-900 ? underflow_allowance : 0; }

/// An infinity or NaN among the operands fixes the result; one that overflow made does not.
Bounded unless_nonfinite(Bounded result, const Bounded& a, const Bounded& b) {
    if (result.error < HUGE_VAL && std::isfinite(result.value)) return result;
    const bool is_fixed =
        (is_truly_nonfinite(a) && has_known_sign(b)) || (is_truly_nonfinite(b) && has_known_sign(a));
    return is_fixed ? Bounded{result.value, 0} : Bounded::unknown();
}

Bounded negative_of(const Bounded& x) { return {-x.value, x.error}; }

Bounded sum_of(const Bounded& a, const Bounded& b) {
    const double sum = a.value + b.value;
    return unless_nonfinite({sum, a.error + b.error + std::fabs(addition_error(a.value, b.value, sum))}, a,
                            b);
}

Bounded product_of(const Bounded& a, const Bounded& b) {
    const double product = a.value * b.value;
    double error = (std::fabs(a.value) + a.error) * b.error + std::fabs(b.value) * a.error +
                   std::fabs(std::fma(a.value, b.value, -product));
    if (!is_exact_zero(a) && !is_exact_zero(b)) error += underflow_error(product);
    return unless_nonfinite({product, error}, a, b);
}

Bounded quotient_of(const Bounded& a, const Bounded& b) {
    if (!has_known_sign(b) || (!is_exact_zero(a) && underflow_error(b.value) > 0)) return Bounded::unknown();
    const double quotient = a.value / b.value;
    if (is_exact_zero(a)) return {quotient, 0};
    const double residual = std::fabs(std::fma(quotient, b.value, -a.value)) + underflow_error(a.value);
    const double error =
        (a.error + std::fabs(quotient) * b.error + residual) / (std::fabs(b.value) - b.error);
    return unless_nonfinite({quotient, error + underflow_error(quotient)}, a, b);
}

/// How far to move `x` so that, even after rounding, the true value is passed.
double reach_of(const Bounded& x) {
    return x.error == 0 ? 0 : x.error + 2 * unit_roundoff * std::fabs(x.value);
}

Bounded floor_of(const Bounded& x) {
    const double lower = std::floor(x.value - reach_of(x));
    return lower == std::floor(x.value + reach_of(x)) ? Bounded{lower, 0} : Bounded::unknown();
}

Bounded exactly(Operator op, const Bounded& a, const Bounded& b) {
    Bounded result;
    apply_operator(op, &a.value, &b.value, &a.value, {&result.value, 1});
    return result;
}

Bounded on_integers(Operator op, const Bounded& a, const Bounded& b) {
    if (is_small_integer(a) && is_small_integer(b)) {
        const Bounded result = exactly(op, a, b);
        return is_small_integer(result) ? result : Bounded::unknown();
    }
    switch (op) {
        case Operator::floor_divide: return floor_of(quotient_of(a, b));
        case Operator::ceil_divide: return negative_of(floor_of(quotient_of(negative_of(a), b)));
        case Operator::modulo:
            if (!std::isfinite(b.value)) return Bounded::unknown();
            return sum_of(a, negative_of(product_of(b, floor_of(quotient_of(a, b)))));
        default: return Bounded::unknown();
    }
}

bool have_known_order(const Bounded& a, const Bounded& b) {
    return a.error + b.error == 0 || std::fabs(a.value - b.value) > 2 * (a.error + b.error);
}

Bounded decide(Operator op, const Bounded& a, const Bounded& b) {
    const bool is_known = is_comparison(op) ? have_known_order(a, b) : has_known_sign(a) && has_known_sign(b);
    return is_known ? exactly(op, a, b) : Bounded::unknown();
}

/// Whether the function is monotonic or flat over all that `x` could be, so that the two ends show how far it
/// moves.
bool is_narrow_for(const MathFunction& function, const Bounded& x) {
    // The period of fmod and remainder is their second argument, however small.
    if (function.oscillates && (function.arity > 1 || reach_of(x) > 0x1p-20)) return false;
    return x.error < 0x1p-10 * std::fabs(x.value) + 0x1p-900;
}

}  // namespace

Bounded Bounded::of(const Real& exact) {
    const double value = exact.to_double();
    if (!exact.is_finite() || exact == Real(value)) return {value, 0};
    if (!std::isfinite(value)) return unknown();
    return {value, std::fabs((exact - Real(value)).to_double()) + underflow_error(value)};
}

Bounded extreme_of(Operator op, const Bounded& a, const Bounded& b) {
    const bool takes_b =
        (op == Operator::minimum ? b.value < a.value : b.value > a.value) || std::isnan(a.value);
    const Bounded& winner = takes_b ? b : a;
    return have_known_order(a, b) ? winner : Bounded{winner.value, std::max(a.error, b.error)};
}

void apply_operator(Operator op, const Bounded* a, const Bounded* b, const Bounded* c,
                    std::span<Bounded> into) {
    const auto each = [&](auto element) {
        for (std::size_t k = 0; k < into.size(); ++k) into[k] = element(k);
    };
    switch (op) {
        case Operator::negate: return each([&](auto k) { return negative_of(a[k]); });
        case Operator::add: return each([&](auto k) { return sum_of(a[k], b[k]); });
        case Operator::subtract: return each([&](auto k) { return sum_of(a[k], negative_of(b[k])); });
        case Operator::multiply: return each([&](auto k) { return product_of(a[k], b[k]); });
        case Operator::divide: return each([&](auto k) { return quotient_of(a[k], b[k]); });
        case Operator::minimum:
        case Operator::maximum: return each([&](auto k) { return extreme_of(op, a[k], b[k]); });
        case Operator::bit_not: return each([&](auto k) { return on_integers(op, a[k], a[k]); });
        case Operator::logical_not: return each([&](auto k) { return decide(op, a[k], a[k]); });
        case Operator::choose:
            return each([&](auto k) {
                return has_known_sign(a[k]) ? (a[k].value != 0 ? b[k] : c[k]) : Bounded::unknown();
            });
        default:
            if (needs_integers(op) || is_integer_division(op))
                return each([&](auto k) { return on_integers(op, a[k], b[k]); });
            return each([&](auto k) { return decide(op, a[k], b[k]); });
    }
}

Bounded apply_function(const MathFunction& function, const Bounded* arguments) {
    if (function.fast == nullptr) return Bounded::unknown();
    std::array<double, 3> x{};
    for (std::size_t k = 0; k < function.arity; ++k) x[k] = arguments[k].value;
    // A negative base has a power only at whole exponents, which the ends of an interval can both be.
    if (function.arity == 2 && x[0] < 0 && arguments[1].error != 0 && function.name == "pow")
        return Bounded::unknown();
    const double value = function.fast(x.data());
    const bool is_tame = std::isfinite(value) || (function.arity == 1 && is_truly_nonfinite(arguments[0]));
    if (!is_tame) return Bounded::unknown();
    if (!std::isfinite(value)) return {value, 0};
    const double rounding =
        function.fast_ulps == 0
            ? 0
            : function.fast_ulps * 2 * unit_roundoff * std::fabs(value) + underflow_error(value);
    double error = rounding;
    for (std::size_t k = 0; k < function.arity; ++k) {
        if (arguments[k].error == 0) continue;
        if (!is_narrow_for(function, arguments[k])) return Bounded::unknown();
        auto below = x;
        auto above = x;
        below[k] -= reach_of(arguments[k]);
        above[k] += reach_of(arguments[k]);
        error += std::fabs(function.fast(below.data()) - value) +
                 std::fabs(function.fast(above.data()) - value) + rounding;
    }
    return error < HUGE_VAL ? Bounded{value, error} : Bounded::unknown();
}

}  // namespace flagsweep

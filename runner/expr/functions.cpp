#include "expr/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "expr/mpfr_view.hpp"

namespace flagsweep {
namespace {

/// MPFR keeps constants such as pi for each thread, and leaks them unless told.
void free_mpfr_cache_at_thread_exit() {
    struct Cache {
        ~Cache() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
    };
    thread_local const Cache cache;
}

template <auto function>
Real unary(const Real* x) {
    free_mpfr_cache_at_thread_exit();
    return call_mpfr(function, x[0]);
}

template <auto function>
Real binary(const Real* x) {
    free_mpfr_cache_at_thread_exit();
    return call_mpfr(function, x[0], x[1]);
}

/// Reducing an argument takes as many bits of pi as its exponent says; far past f64, count it as infinite.
template <auto function>
Real of_bounded(const Real* x) {
    static const Real limit = Real::parse("0x1p4096");
    const Real argument = x[0] > limit || x[0] < -limit ? x[0] * Real(HUGE_VAL) : x[0];
    return unary<function>(&argument);
}

Real precise_lgamma(const Real* x) {
    free_mpfr_cache_at_thread_exit();
    int sign = 0;
    return MpfrResult::of([&](mpfr_ptr result) { mpfr_lgamma(result, &sign, MpfrOperand(*x), MPFR_RNDN); });
}

double fast_lgamma(const double* x) {
    int sign = 0;  // plain lgamma writes a global
    return lgamma_r(*x, &sign);
}

/// Processors disagree on the sign of a NaN, so it counts as positive.
Real precise_copysign(const Real* x) { return call_mpfr(mpfr_copysign, x[0], x[1].is_nan() ? Real() : x[1]); }
double fast_copysign(const double* x) { return std::copysign(x[0], std::isnan(x[1]) ? 0 : x[1]); }

/// sin(pi x), after an exact reduction to [-1/2, 1/2].
Real precise_sinpi(const Real* x) {
    if (x->is_integer()) return *x * Real(0.0);
    Real turn = call_mpfr(mpfr_remainder, *x, Real(2.0));
    if (turn > Real(0.5)) turn = Real(1.0) - turn;
    if (turn < Real(-0.5)) turn = Real(-1.0) - turn;
    const Real angle = Real::pi() * turn;
    return unary<mpfr_sin>(&angle);
}

Real precise_cospi(const Real* x) {
    const Real turn = Real(0.5) - call_mpfr(mpfr_abs, call_mpfr(mpfr_remainder, *x, Real(2.0)));
    return precise_sinpi(&turn);
}

template <typename T>
T sin_of_half_turns(T x) {
    if (x == std::floor(x)) return x * 0;
    const T turn = std::remainder(x, T{2});
    const T near = std::fabs(turn) > T{0.5} ? std::copysign(T{1}, turn) - turn : turn;
    return std::sin(std::numbers::pi_v<T> * near);
}

template <typename T>
T cos_of_half_turns(T x) {
    return sin_of_half_turns(T{0.5} - std::fabs(std::remainder(x, T{2})));
}

Real precise_normcdf(const Real* x) {
    const Real scaled = -*x * call_mpfr(mpfr_sqrt, Real(0.5));
    return unary<mpfr_erfc>(&scaled) * Real(0.5);
}

/// The tail magnifies the argument's rounding error by x^2, which long double absorbs.
double fast_normcdf(const double* x) {
    return static_cast<double>(std::erfc(-*x / std::numbers::sqrt2_v<long double>) / 2);
}

Real precise_ldexp(const Real* x) {
    const Real exponent = unary<mpfr_rint_trunc>(x + 1);
    return x[0] * unary<mpfr_exp2>(&exponent);
}

Real precise_rsqrt(const Real* x) { return Real(1.0) / unary<mpfr_sqrt>(x); }
Real precise_rcbrt(const Real* x) { return Real(1.0) / unary<mpfr_cbrt>(x); }
Real precise_rhypot(const Real* x) { return Real(1.0) / binary<mpfr_hypot>(x); }
Real precise_fma(const Real* x) { return call_mpfr(mpfr_fma, x[0], x[1], x[2]); }
Real precise_isnan(const Real* x) { return Real(x->is_nan() ? 1.0 : 0.0); }
Real precise_isinf(const Real* x) { return Real(x->is_nan() || x->is_finite() ? 0.0 : 1.0); }
Real precise_isfinite(const Real* x) { return Real(x->is_finite() ? 1.0 : 0.0); }

/// `native` is a generic lambda, which serves as both the double and the long double form.
template <typename Native>
constexpr MathFunction rounded(std::string_view name, std::size_t arity, Real (*precise)(const Real*),
                               Native native, double ulps = worst_function_ulps) {
    return {name, arity, precise, native, native, false, ulps};
}

constexpr MathFunction standardised(std::string_view name, std::size_t arity, Real (*precise)(const Real*),
                                    double (*native)(const double*), double ulps = 0) {
    return {name, arity, precise, native, nullptr, true, ulps};
}

constexpr MathFunction oscillating(MathFunction function) {
    function.oscillates = true;
    return function;
}

// clang-format off
constexpr std::array function_table{
    standardised("abs", 1, unary<mpfr_abs>, [](auto* x) { return std::fabs(*x); }),
    standardised("fabs", 1, unary<mpfr_abs>, [](auto* x) { return std::fabs(*x); }),
    standardised("floor", 1, unary<mpfr_rint_floor>, [](auto* x) { return std::floor(*x); }),
    standardised("ceil", 1, unary<mpfr_rint_ceil>, [](auto* x) { return std::ceil(*x); }),
    standardised("trunc", 1, unary<mpfr_rint_trunc>, [](auto* x) { return std::trunc(*x); }),
    standardised("round", 1, unary<mpfr_rint_round>, [](auto* x) { return std::round(*x); }),
    standardised("rint", 1, unary<mpfr_rint>, [](auto* x) { return std::rint(*x); }),
    standardised("nearbyint", 1, unary<mpfr_rint>, [](auto* x) { return std::rint(*x); }),
    oscillating(standardised("fmod", 2, binary<mpfr_fmod>, [](auto* x) { return std::fmod(x[0], x[1]); })),
    oscillating(standardised("remainder", 2, binary<mpfr_remainder>,
                             [](auto* x) { return std::remainder(x[0], x[1]); })),
    standardised("copysign", 2, precise_copysign, fast_copysign),
    standardised("fdim", 2, binary<mpfr_dim>, [](auto* x) { return std::fdim(x[0], x[1]); }, 0.5),
    standardised("fma", 3, precise_fma, [](auto* x) { return std::fma(x[0], x[1], x[2]); }, 0.5),
    standardised("sqrt", 1, unary<mpfr_sqrt>, [](auto* x) { return std::sqrt(*x); }, 0.5),
    standardised("isnan", 1, precise_isnan, [](auto* x) { return std::isnan(*x) ? 1.0 : 0.0; }),
    standardised("isinf", 1, precise_isinf, [](auto* x) { return std::isinf(*x) ? 1.0 : 0.0; }),
    standardised("isfinite", 1, precise_isfinite, [](auto* x) { return std::isfinite(*x) ? 1.0 : 0.0; }),
    rounded("ldexp", 2, precise_ldexp, [](auto* x) { return x[0] * std::exp2(std::trunc(x[1])); }),
    rounded("rsqrt", 1, precise_rsqrt, [](auto* x) { return 1 / std::sqrt(*x); }, 2),
    rounded("cbrt", 1, unary<mpfr_cbrt>, [](auto* x) { return std::cbrt(*x); }),
    rounded("rcbrt", 1, precise_rcbrt, [](auto* x) { return 1 / std::cbrt(*x); }),
    rounded("hypot", 2, binary<mpfr_hypot>, [](auto* x) { return std::hypot(x[0], x[1]); }),
    rounded("rhypot", 2, precise_rhypot, [](auto* x) { return 1 / std::hypot(x[0], x[1]); }),
    rounded("pow", 2, binary<mpfr_pow>, [](auto* x) { return std::pow(x[0], x[1]); }, 2),
    rounded("exp", 1, unary<mpfr_exp>, [](auto* x) { return std::exp(*x); }, 2),
    rounded("exp2", 1, unary<mpfr_exp2>, [](auto* x) { return std::exp2(*x); }, 2),
    rounded("exp10", 1, unary<mpfr_exp10>, [](auto* x) { return std::pow(10, *x); }),
    rounded("expm1", 1, unary<mpfr_expm1>, [](auto* x) { return std::expm1(*x); }),
    rounded("log", 1, unary<mpfr_log>, [](auto* x) { return std::log(*x); }, 2),
    rounded("log2", 1, unary<mpfr_log2>, [](auto* x) { return std::log2(*x); }, 2),
    rounded("log10", 1, unary<mpfr_log10>, [](auto* x) { return std::log10(*x); }),
    rounded("log1p", 1, unary<mpfr_log1p>, [](auto* x) { return std::log1p(*x); }),
    oscillating(rounded("sin", 1, of_bounded<mpfr_sin>, [](auto* x) { return std::sin(*x); }, 2)),
    oscillating(rounded("cos", 1, of_bounded<mpfr_cos>, [](auto* x) { return std::cos(*x); }, 2)),
    oscillating(rounded("tan", 1, of_bounded<mpfr_tan>, [](auto* x) { return std::tan(*x); })),
    oscillating(rounded("sinpi", 1, precise_sinpi, [](auto* x) { return sin_of_half_turns(*x); })),
    oscillating(rounded("cospi", 1, precise_cospi, [](auto* x) { return cos_of_half_turns(*x); })),
    rounded("asin", 1, unary<mpfr_asin>, [](auto* x) { return std::asin(*x); }),
    rounded("acos", 1, unary<mpfr_acos>, [](auto* x) { return std::acos(*x); }),
    rounded("atan", 1, unary<mpfr_atan>, [](auto* x) { return std::atan(*x); }),
    rounded("atan2", 2, binary<mpfr_atan2>, [](auto* x) { return std::atan2(x[0], x[1]); }),
    rounded("sinh", 1, unary<mpfr_sinh>, [](auto* x) { return std::sinh(*x); }),
    rounded("cosh", 1, unary<mpfr_cosh>, [](auto* x) { return std::cosh(*x); }),
    rounded("tanh", 1, unary<mpfr_tanh>, [](auto* x) { return std::tanh(*x); }),
    rounded("asinh", 1, unary<mpfr_asinh>, [](auto* x) { return std::asinh(*x); }),
    rounded("acosh", 1, unary<mpfr_acosh>, [](auto* x) { return std::acosh(*x); }),
    rounded("atanh", 1, unary<mpfr_atanh>, [](auto* x) { return std::atanh(*x); }),
    rounded("erf", 1, unary<mpfr_erf>, [](auto* x) { return std::erf(*x); }),
    rounded("erfc", 1, unary<mpfr_erfc>, [](auto* x) { return std::erfc(*x); }),
    oscillating(rounded("tgamma", 1, unary<mpfr_gamma>, [](auto* x) { return std::tgamma(*x); })),
    oscillating({"lgamma", 1, precise_lgamma, fast_lgamma}),
    MathFunction{"normcdf", 1, precise_normcdf, fast_normcdf},
    MathFunction{"j0", 1, of_bounded<mpfr_j0>},
    MathFunction{"j1", 1, of_bounded<mpfr_j1>},
    MathFunction{"y0", 1, of_bounded<mpfr_y0>},
    MathFunction{"y1", 1, of_bounded<mpfr_y1>},
};
// clang-format on

}  // namespace

std::span<const MathFunction> math_functions() { return function_table; }

const MathFunction* find_math_function(std::string_view name) {
    for (const MathFunction& function : function_table) {
        const std::string_view rest = name.substr(std::min(name.size(), function.name.size()));
        if (name.starts_with(function.name) && (rest.empty() || rest == "f")) return &function;
    }
    return nullptr;
}

double correctly_rounded(const MathFunction& function, const double* arguments) {
    if (function.is_standardised) return function.fast(arguments);
    if (function.extended != nullptr) {
        // Ziv's test: where all that the true result could be rounds to one double, that is the answer.
        constexpr long double margin = worst_function_ulps * std::numeric_limits<long double>::epsilon();
        std::array<long double, 3> wide{};
        std::copy_n(arguments, function.arity, wide.begin());
        const long double estimate = function.extended(wide.data());
        const auto lower = static_cast<double>(estimate * (1 - margin));
        if (lower == static_cast<double>(estimate * (1 + margin))) return lower;
    }
    std::array<Real, 3> precise;
    for (std::size_t k = 0; k < function.arity; ++k) precise.at(k) = Real(arguments[k]);
    return function.precise(precise.data()).to_double();
}

}  // namespace flagsweep

#include "backend/emulator/trace/formulas.hpp"

#include <numbers>

namespace flagsweep::emulator::trace {
namespace {
namespace formulas {

using Kind = Formula::Kind;
using std::sqrt;

template <auto function, std::size_t arity>
FLAGSWEEP_LANE_LOOP void in_doubles(const Formula& /*formula*/, const Numbers* __restrict in,
                                    Numbers& __restrict out, Mask /*lanes*/) {
    for (unsigned lane = 0; lane < warp_size; ++lane)
        out.high[lane] = function(in[0].high[lane], in[1 % arity].high[lane], in[2 % arity].high[lane]);
}

template <auto function, std::size_t arity>
FLAGSWEEP_LANE_LOOP void in_double_doubles(const Formula& /*formula*/, const Numbers* __restrict in,
                                           Numbers& __restrict out, Mask /*lanes*/) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const auto operand = [&](std::size_t index) {
            return DoubleDouble{in[index % arity].high[lane], in[index % arity].low[lane]};
        };
        const DoubleDouble precise = function(operand(0), operand(1), operand(2));
        const double plain = function(operand(0).high, operand(1).high, operand(2).high);
        const bool failed = std::isnan(precise.high) || std::isnan(precise.low);
        out.high[lane] = failed ? plain : precise.high;
        out.low[lane] = failed ? 0 : precise.low;
    }
}

template <std::size_t arity, auto function>
constexpr Formula basic(std::string_view name, Kind kind, std::string_view pattern = "") {
    return {name, arity, in_doubles<function, arity>, in_double_doubles<function, arity>, kind, pattern};
}

bool is_nan(double value) { return std::isnan(value); }
bool is_nan(DoubleDouble value) { return std::isnan(value.high); }

void call_in_doubles(const Formula& formula, const Numbers* in, Numbers& out, Mask lanes) {
    const Numbers& second = in[1 % formula.arity];
    const Numbers& third = in[2 % formula.arity];
    for (const unsigned lane : LanesIn(lanes))
        out.high[lane] = formula.in_double(in[0].high[lane], second.high[lane], third.high[lane]);
}

void call_in_long_doubles(const Formula& formula, const Numbers* in, Numbers& out, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        const auto operand = [&](std::size_t index) {
            return static_cast<long double>(in[index % formula.arity].high[lane]) +
                   in[index % formula.arity].low[lane];
        };
        const DoubleDouble value = split_long(formula.in_long_double(operand(0), operand(1), operand(2)));
        out.high[lane] = value.high;
        out.low[lane] = value.low;
    }
}

template <typename Generic>
constexpr Formula library(std::string_view name, std::size_t arity, Generic function,
                          Kind kind = Kind::other) {
    return {name, arity, call_in_doubles, call_in_long_doubles, kind, "", function, function};
}

/// The machine decides how often the divisor goes in, as it decides every branch.
template <bool is_wide>
void remainder_of(const Formula& /*formula*/, const Numbers* in, Numbers& out, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        const auto shift = [&](const Numbers& of) {
            return (of.high[lane] - of.real[lane]) + (is_wide ? of.low[lane] : 0);
        };
        const double times = std::round((in[0].real[lane] - out.real[lane]) / in[1].real[lane]);
        const DoubleDouble value =
            exact_sum(out.real[lane], shift(in[0]) - (times == 0 ? 0 : times * shift(in[1])));
        out.high[lane] = value.high;
        out.low[lane] = value.low;
    }
}

template <typename T>
T sine_of_half_turns(T x) {
    const T nearest = std::round(x);
    return std::sin(std::numbers::pi_v<T> * (x - nearest)) * (std::fmod(nearest, T{2}) == 0 ? 1 : -1);
}

template <typename T>
T cosine_of_half_turns(T x) {
    return sine_of_half_turns(T{0.5} - std::fabs(std::remainder(x, T{2})));
}

template <typename T>
T normal_distribution(T x) {
    return std::erfc(-x / std::numbers::sqrt2_v<T>) / 2;
}

/// Newton's method on the logarithm, which is concave, so that it converges from this start.
template <typename T>
T inverse_erfc(T y) {
    if (y > 1) return -inverse_erfc(2 - y);
    T x = std::sqrt(-std::log(y));
    for (int step = 0; step < 7 && x > 0 && std::isfinite(x); ++step) {
        const T value = std::erfc(x);
        x += std::log(value / y) * value * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi_v<T>);
    }
    return x;
}

template <typename T>
T inverse_erf(T y) {
    const T x = std::copysign(inverse_erfc(1 - std::fabs(y)), y);
    // `1 - y` has dropped the digits of a small argument.
    return std::fabs(y) < T{0.5}
               ? x - (std::erf(x) - y) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi_v<T>)
               : x;
}

template <typename T>
T bessel(T x, double (*narrow)(double), long double (*wide)(long double)) {
    return static_cast<T>(sizeof(T) > sizeof(double) ? wide(x) : narrow(static_cast<double>(x)));
}

template <typename T>
T log_gamma(T x) {
    int sign = 0;
    return static_cast<T>(lgammal_r(x, &sign));
}

#define OF(expression)                                                                      \
    []<typename T>([[maybe_unused]] T x, [[maybe_unused]] T y, [[maybe_unused]] T z) -> T { \
        return expression;                                                                  \
    }

constexpr auto plus = OF(x + y);
constexpr auto minus = OF(x - y);
constexpr auto times = OF(x * y);
constexpr auto times_plus = OF(x * y + z);
constexpr auto over = OF(x / y);
constexpr auto reciprocal = OF(T{1} / x);
constexpr auto root = OF(sqrt(x));
constexpr auto reciprocal_root = OF(T{1} / sqrt(x));
constexpr auto same = OF(x);
constexpr auto negative = OF(-x);
constexpr auto magnitude = OF(x < T{0} ? -x : x);
constexpr auto least = OF(y < x || is_nan(x) ? y : x);
constexpr auto greatest = OF(x < y || is_nan(x) ? y : x);

constexpr Formula all[] = {
    basic<2, plus>("add", Kind::sum, "{} + {}"),
    basic<2, minus>("sub", Kind::sum, "{} - {}"),
    basic<2, times>("mul", Kind::product, "{} * {}"),
    basic<3, times_plus>("fma", Kind::sum, "{} * {} + {}"),
    basic<3, times_plus>("mad", Kind::sum, "{} * {} + {}"),
    basic<2, over>("div", Kind::product, "{} / {}"),
    basic<1, reciprocal>("rcp", Kind::other, "1 / {}"),
    basic<1, root>("sqrt", Kind::other),
    basic<1, reciprocal_root>("rsqrt", Kind::other),
    basic<1, same>("cvt", Kind::conversion, "{}"),
    basic<1, negative>("neg", Kind::sign, "-{}"),
    basic<1, magnitude>("abs", Kind::sign),
    basic<2, least>("min", Kind::minimum),
    basic<2, greatest>("max", Kind::maximum),
    library("copysign", 2, OF(std::copysign(y, x)), Kind::sign),
    {"fmod", 2, remainder_of<false>, remainder_of<true>},
    {"remainder", 2, remainder_of<false>, remainder_of<true>},

    library("exp", 1, OF(std::exp(x)), Kind::product),
    library("exp2", 1, OF(std::exp2(x)), Kind::product),
    library("ex2", 1, OF(std::exp2(x)), Kind::product),
    library("exp10", 1, OF(std::pow(T{10}, x)), Kind::product),
    library("expm1", 1, OF(std::expm1(x))),
    library("log", 1, OF(std::log(x)), Kind::logarithm),
    library("log2", 1, OF(std::log2(x)), Kind::logarithm),
    library("lg2", 1, OF(std::log2(x)), Kind::logarithm),
    library("log10", 1, OF(std::log10(x)), Kind::logarithm),
    library("log1p", 1, OF(std::log1p(x))),
    library("pow", 2, OF(std::pow(x, y)), Kind::product),
    library("cbrt", 1, OF(std::cbrt(x))),
    library("rcbrt", 1, OF(1 / std::cbrt(x))),
    library("hypot", 2, OF(std::hypot(x, y))),
    library("rhypot", 2, OF(1 / std::hypot(x, y))),
    library("norm3d", 3, OF(std::hypot(std::hypot(x, y), z))),
    library("rnorm3d", 3, OF(1 / std::hypot(std::hypot(x, y), z))),
    library("ldexp", 2, OF(std::ldexp(x, static_cast<int>(y)))),
    library("scalbn", 2, OF(std::ldexp(x, static_cast<int>(y)))),
    library("sin", 1, OF(std::sin(x))),
    library("cos", 1, OF(std::cos(x))),
    library("tan", 1, OF(std::tan(x))),
    library("sinpi", 1, OF(sine_of_half_turns(x))),
    library("cospi", 1, OF(cosine_of_half_turns(x))),
    library("asin", 1, OF(std::asin(x))),
    library("acos", 1, OF(std::acos(x)), Kind::logarithm),
    library("atan", 1, OF(std::atan(x))),
    library("atan2", 2, OF(std::atan2(x, y))),
    library("sinh", 1, OF(std::sinh(x))),
    library("cosh", 1, OF(std::cosh(x))),
    library("tanh", 1, OF(std::tanh(x))),
    library("asinh", 1, OF(std::asinh(x))),
    library("acosh", 1, OF(std::acosh(x)), Kind::logarithm),
    library("atanh", 1, OF(std::atanh(x))),
    library("erf", 1, OF(std::erf(x))),
    library("erfc", 1, OF(std::erfc(x))),
    library("erfinv", 1, OF(inverse_erf(x))),
    library("erfcinv", 1, OF(inverse_erfc(x))),
    library("normcdf", 1, OF(normal_distribution(x))),
    library("normcdfinv", 1, OF(-std::numbers::sqrt2_v<T>* inverse_erfc(2 * x))),
    library("lgamma", 1, OF(log_gamma(x))),
    library("tgamma", 1, OF(std::tgamma(x))),
    library("j0", 1, OF(bessel(x, j0, j0l))),
    library("j1", 1, OF(bessel(x, j1, j1l))),
    library("y0", 1, OF(bessel(x, y0, y0l))),
    library("y1", 1, OF(bessel(x, y1, y1l))),
};

#undef OF

}  // namespace formulas
}  // namespace

const Formula* find_formula(std::string_view name) {
    const auto* found = std::ranges::find(formulas::all, name, &Formula::name);
    return found == std::end(formulas::all) ? nullptr : found;
}

}  // namespace flagsweep::emulator::trace

#include "expr/operators.hpp"

#include <cmath>
#include <limits>
#include <optional>

namespace flagsweep {
namespace {

using WideInteger = __int128_t;
constexpr double wide_integer_limit = 0x1p126;

std::optional<WideInteger> as_integer(double x) {
    if (x != std::floor(x) || std::fabs(x) >= wide_integer_limit) return std::nullopt;
    return std::fabs(x) < 0x1p63 ? static_cast<std::int64_t>(x) : static_cast<WideInteger>(x);
}

std::optional<WideInteger> as_integer(const Real& x) {
    if (!x.is_integer() || std::fabs(x.to_double()) >= wide_integer_limit) return std::nullopt;
    WideInteger sum = 0;
    for (Real rest = x; !rest.is_zero(); rest = rest - Real(rest.to_double()))
        sum += static_cast<WideInteger>(rest.to_double());
    return sum;
}

template <typename T>
T from_integer(WideInteger x) {
    if constexpr (std::is_same_v<T, double>) {
        const auto narrow = static_cast<std::int64_t>(x);
        return narrow == x ? static_cast<double>(narrow) : static_cast<double>(x);
    } else {
        return Real(static_cast<long double>(static_cast<std::int64_t>(x >> 64))) * Real(0x1p64) +
               Real(static_cast<long double>(static_cast<std::uint64_t>(x)));
    }
}

template <typename T>
T on_bits(Operator op, const T& a, const T& b) {
    const auto x = as_integer(a);
    const auto y = as_integer(b);
    const bool is_shift = op == Operator::shift_left || op == Operator::shift_right;
    if (!x || !y || (is_shift && (*y < 0 || *y > 126))) return T(std::numeric_limits<double>::quiet_NaN());
    switch (op) {
        case Operator::shift_left: return a * from_integer<T>(WideInteger{1} << *y);
        case Operator::shift_right: return from_integer<T>(*x >> *y);
        case Operator::bit_and: return from_integer<T>(*x & *y);
        case Operator::bit_or: return from_integer<T>(*x | *y);
        default: return from_integer<T>(*x ^ *y);
    }
}

/// Takes the divisor's sign, so that a == b * (a // b) + a % b.
template <typename T>
T floored_modulo(const T& a, const T& b) {
    using std::fmod;
    const T zero(0.0);
    const T rest = fmod(a, b);
    if (rest == zero) return zero;
    return (rest < zero) != (b < zero) ? rest + b : rest;
}

double floored_modulo(double a, double b) {
    // Whole numbers are the common case, and fmod is ten times slower than a division.
    const bool small = a >= 0 && a < 0x1p53 && b >= 1 && b < 0x1p53;
    if (!small || a != std::floor(a) || b != std::floor(b)) return floored_modulo<double>(a, b);
    return static_cast<double>(static_cast<std::int64_t>(a) % static_cast<std::int64_t>(b));
}

bool is_missing(double x) { return std::isnan(x); }
bool is_missing(const Real& x) { return x.is_nan(); }

/// Defines each operator once, for doubles and for Reals. `each(f)` sets every result k to f(k).
template <typename T, typename Each>
void dispatch_operator(Operator op, const T* a, const T* b, const T* c, Each each) {
    using std::floor;
    static const T zero(0.0);
    static const T one(1.0);
    const auto test = [&](auto holds) { each([&](auto k) { return holds(k) ? one : zero; }); };
    switch (op) {
        case Operator::negate: return each([&](auto k) { return -a[k]; });
        case Operator::add: return each([&](auto k) { return a[k] + b[k]; });
        case Operator::subtract: return each([&](auto k) { return a[k] - b[k]; });
        case Operator::multiply: return each([&](auto k) { return a[k] * b[k]; });
        case Operator::divide: return each([&](auto k) { return a[k] / b[k]; });
        case Operator::floor_divide: return each([&](auto k) { return floor(a[k] / b[k]); });
        case Operator::modulo: return each([&](auto k) { return floored_modulo(a[k], b[k]); });
        case Operator::ceil_divide: return each([&](auto k) { return zero - floor(-a[k] / b[k]); });
        case Operator::bit_not: return each([&](auto k) { return on_bits(Operator::bit_xor, a[k], -one); });
        case Operator::shift_left:
        case Operator::shift_right:
        case Operator::bit_and:
        case Operator::bit_or:
        case Operator::bit_xor: return each([&](auto k) { return on_bits(op, a[k], b[k]); });
        case Operator::minimum:
            return each([&](auto k) { return b[k] < a[k] || is_missing(a[k]) ? b[k] : a[k]; });
        case Operator::maximum:
            return each([&](auto k) { return b[k] > a[k] || is_missing(a[k]) ? b[k] : a[k]; });
        case Operator::less: return test([&](auto k) { return a[k] < b[k]; });
        case Operator::less_equal: return test([&](auto k) { return a[k] <= b[k]; });
        case Operator::greater: return test([&](auto k) { return a[k] > b[k]; });
        case Operator::greater_equal: return test([&](auto k) { return a[k] >= b[k]; });
        case Operator::equal: return test([&](auto k) { return a[k] == b[k]; });
        case Operator::not_equal: return test([&](auto k) { return a[k] != b[k]; });
        case Operator::logical_not: return test([&](auto k) { return a[k] == zero; });
        case Operator::logical_and: return test([&](auto k) { return a[k] != zero && b[k] != zero; });
        case Operator::logical_or: return test([&](auto k) { return a[k] != zero || b[k] != zero; });
        case Operator::choose: return each([&](auto k) { return a[k] != zero ? b[k] : c[k]; });
    }
}

}  // namespace

Real apply_operator(Operator op, const Real* operands) {
    Real result = *operands;
    dispatch_operator(op, operands, operands + 1, op == Operator::choose ? operands + 2 : operands,
                      [&](auto element) { result = element(0); });
    return result;
}

void apply_operator(Operator op, const double* a, const double* b, const double* c, std::span<double> into) {
    dispatch_operator(op, a, b, c, [&](auto element) {
        for (std::size_t k = 0; k < into.size(); ++k) into[k] = element(k);
    });
}

}  // namespace flagsweep

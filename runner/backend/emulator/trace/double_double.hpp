#pragma once

#include <cmath>

namespace flagsweep::emulator::trace {

/// About 104 bits, as the sum of two doubles. Any infinity among the operands gives a NaN.
struct DoubleDouble {
    double high = 0;
    double low = 0;
};

inline DoubleDouble exact_sum(double a, double b) {
    const double sum = a + b;
    const double from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
}

inline DoubleDouble split_long(long double value) {
    const auto high = static_cast<double>(value);
    return {high, std::isfinite(high) ? static_cast<double>(value - high) : 0};
}

inline DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }

inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

inline DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double product = a.high * b.high;
    return exact_sum(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double quotient = a.high / b.high;
    return exact_sum(quotient, (a - b * DoubleDouble{quotient}).high / b.high);
}

inline DoubleDouble sqrt(DoubleDouble a) {
    const double root = std::sqrt(a.high);
    return exact_sum(root, (std::fma(-root, root, a.high) + a.low) / (2 * root));
}

inline bool operator<(DoubleDouble a, DoubleDouble b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

}  // namespace flagsweep::emulator::trace

#pragma once

#include <cmath>
#include <span>

#include "model/element_type.hpp"

namespace flagsweep {

constexpr double unit_roundoff = 0x1p-53;
/// More than underflow can take from the products of one call below.
constexpr double underflow_allowance = 0x1p-1000;

/// a + b - sum exactly, where `sum` is the rounded a + b (Knuth's TwoSum).
inline double addition_error(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

/// A true value is within `error` of high + low. Overflow and non-finite terms leave some part non-finite.
struct Estimate {
    double high = 0;
    double low = 0;
    double error = 0;

    void add(double term) {
        const double sum = high + term;
        add_to_low(addition_error(high, term, sum));
        high = sum;
    }

    void add(const Estimate& other) {
        add(other.high);
        add_to_low(other.low);
        error += other.error;
    }

    void add_to_low(double term) {
        low += term;
        error += unit_roundoff * std::fabs(low);
    }

    /// The same, with `high` the double nearest to high + low.
    Estimate normalised() const {
        const double sum = high + low;
        return {sum, addition_error(high, low, sum), error};
    }

    Estimate negated() const { return {-high, -low, error}; }

    Estimate times(double factor) const {
        if (factor == 1) return *this;
        const double product = high * factor;
        Estimate result{product, std::fma(high, factor, -product), std::fabs(factor) * error};
        if (low != 0) {
            result.add_to_low(low * factor);
            result.error += unit_roundoff * std::fabs(low * factor);
        }
        if (std::fabs(product) < 0x1p-900 && (high != 0 || low != 0)) result.error += underflow_allowance;
        return result;
    }
};

/// How close a reference must be to the truth, proven element by element.
class Accuracy {
public:
    explicit Accuracy(ElementType output)
        : two_parts_(!traits(output).is_float || output == ElementType::f64) {}

    /// Whether the reference needs a low part.
    bool two_parts() const { return two_parts_; }

    /// The relative error is at most 2^-bits: 10 bits beyond f32, or 17 beyond f64.
    int bits() const { return two_parts_ ? 70 : 34; }

    /// Takes a normalised estimate. The comparisons fail for a NaN.
    bool is_met_by(const Estimate& estimate) const {
        if (estimate.high == 0) return estimate.error <= (two_parts_ ? 0 : 0x1p-900);
        return std::isfinite(estimate.high) && std::isfinite(estimate.low) &&
               estimate.error * (two_parts_ ? 0x1p70 : 0x1p34) <= std::fabs(estimate.high);
    }

private:
    bool two_parts_;
};

/// The dot product in twice the precision (Ogita, Rump and Oishi's Dot2), with a running error bound.
Estimate compensated_dot(std::span<const double> a, const double* b);

}  // namespace flagsweep

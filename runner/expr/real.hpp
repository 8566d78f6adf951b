#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

namespace flagsweep {

/// A 256-bit floating-point number with IEEE's special values and an exponent that no input exhausts.
/// MPFR rounds every operation correctly, so results are the same on every machine.
class Real {
public:
    static constexpr int precision = 256;

    Real() : Real(0.0) {}
    explicit Real(double value);
    explicit Real(long double value);
    /// `literal` is a decimal or hexadecimal number, already checked.
    static Real parse(const std::string& literal);
    static Real pi();

    double to_double() const;
    /// Rounded to odd, so that a further rounding to any element type is as good as a single one.
    long double to_extended() const;

    bool is_nan() const;
    bool is_finite() const;
    bool is_zero() const;
    bool is_integer() const;

    Real operator-() const;
    friend Real operator+(const Real& a, const Real& b);
    friend Real operator-(const Real& a, const Real& b);
    friend Real operator*(const Real& a, const Real& b);
    friend Real operator/(const Real& a, const Real& b);
    friend std::partial_ordering operator<=>(const Real& a, const Real& b);
    friend bool operator==(const Real& a, const Real& b) { return std::is_eq(a <=> b); }
    friend Real floor(const Real& x);
    friend Real fmod(const Real& a, const Real& b);

private:
    friend class MpfrOperand;
    friend class MpfrResult;
    struct Unset {};
    explicit Real(Unset /*unused*/) {}

    int kind_ = 0;
    long exponent_ = 0;
    std::array<std::uint64_t, precision / 64> limbs_{};
};

}  // namespace flagsweep

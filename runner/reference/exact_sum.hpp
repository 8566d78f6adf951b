#pragma once

#include <array>
#include <span>

#include "reference/multiprecision.hpp"

namespace flagsweep {

/// A sum of products of doubles with no rounding, overflow or underflow: a fixed-point number that spans
/// every product's range (Kulisch's accumulator).
class ExactSum {
public:
    /// Enough to hold any sum, and that times a double.
    static constexpr mpfr_prec_t bits = 4416;

    void add_products(std::span<const double> a, const double* b);
    /// Passes over the products that have a non-finite factor.
    void add_finite_products(std::span<const double> a, const double* b);
    void add(const ExactSum& other);

    /// NaN or an infinity where IEEE arithmetic on the non-finite terms gives one.
    void write_to(Multiprecision& number) const;

private:
    /// Limbs overlap: 16 bits apart and 128 wide, they take 2^48 terms without a carry.
    static constexpr int limb_spacing = 16;
    static constexpr int least_exponent = -2 * 1074;

    std::array<__int128, 260> limbs_{};
    double nonfinite_ = 0;
};

}  // namespace flagsweep

#include "reference/exact_sum.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace flagsweep {
namespace {

/// A finite double as significand * 2^(shift - 1074).
struct ScaledInteger {
    std::int64_t significand;
    unsigned shift;
};

ScaledInteger as_scaled_integer(double value) {
    constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
    const auto pattern = std::bit_cast<std::int64_t>(value);
    const auto field = static_cast<unsigned>(pattern >> 52 & 0x7ff);
    const std::int64_t magnitude = (pattern & (hidden_bit - 1)) | (field != 0 ? hidden_bit : 0);
    const std::int64_t sign = pattern >> 63;  // 0 or -1; a branch on it would be unpredictable
    return {(magnitude ^ sign) - sign, field != 0 ? field - 1 : 0};
}

}  // namespace

void ExactSum::add_products(std::span<const double> a, const double* b) {
    for (std::size_t i = 0; i < a.size() && !std::isnan(nonfinite_); ++i)
        if (!std::isfinite(a[i]) || !std::isfinite(b[i])) nonfinite_ += a[i] * b[i];
    if (nonfinite_ == 0) add_finite_products(a, b);
}

void ExactSum::add_finite_products(std::span<const double> a, const double* b) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i] == 0 || b[i] == 0 || !std::isfinite(a[i]) || !std::isfinite(b[i])) continue;
        const ScaledInteger x = as_scaled_integer(a[i]);
        const ScaledInteger y = as_scaled_integer(b[i]);
        const unsigned shift = x.shift + y.shift;
        const __int128 product = static_cast<__int128>(x.significand) * y.significand << shift % limb_spacing;
        limbs_[shift / limb_spacing] += static_cast<std::uint64_t>(product);
        limbs_[(shift + 64) / limb_spacing] += product >> 64;
    }
}

void ExactSum::add(const ExactSum& other) {
    for (std::size_t i = 0; i < limbs_.size(); ++i) limbs_[i] += other.limbs_[i];
    nonfinite_ += other.nonfinite_;
}

void ExactSum::write_to(Multiprecision& number) const {
    number.set(nonfinite_, 0);
    if (nonfinite_ != 0) return;
    Multiprecision part(64);
    for (std::size_t i = 0; i < limbs_.size(); ++i) {
        if (limbs_[i] == 0) continue;
        const int exponent = static_cast<int>(i) * limb_spacing + least_exponent;
        mpfr_set_uj_2exp(part.get(), static_cast<std::uint64_t>(limbs_[i]), exponent, MPFR_RNDN);
        mpfr_add(number.get(), number.get(), part.get(), MPFR_RNDN);
        mpfr_set_sj_2exp(part.get(), static_cast<std::int64_t>(limbs_[i] >> 64), exponent + 64, MPFR_RNDN);
        mpfr_add(number.get(), number.get(), part.get(), MPFR_RNDN);
    }
}

}  // namespace flagsweep

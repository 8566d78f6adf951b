#pragma once

#include <cmath>
#include <cstdint>  // before mpfr.h, which then declares its intmax_t functions

#include <mpfr.h>

#include "reference/estimate.hpp"

namespace flagsweep {

/// Owns an MPFR number, at first 0.
class Multiprecision {
public:
    explicit Multiprecision(mpfr_prec_t bits) {
        mpfr_init2(number_, bits);
        mpfr_set_zero(number_, 1);
    }
    Multiprecision(const Multiprecision&) = delete;
    Multiprecision& operator=(const Multiprecision&) = delete;
    ~Multiprecision() { mpfr_clear(number_); }

    mpfr_ptr get() { return number_; }
    mpfr_srcptr get() const { return number_; }

    void set(double high, double low) {
        mpfr_set_d(number_, high, MPFR_RNDN);
        if (low != 0) mpfr_add_d(number_, number_, low, MPFR_RNDN);
    }

    /// The nearest double and the one nearest to the rest. The number is used up.
    Estimate take_two_parts() {
        const double high = mpfr_get_d(number_, MPFR_RNDN);
        if (!std::isfinite(high)) return {.high = high};
        mpfr_sub_d(number_, number_, high, MPFR_RNDN);
        return {.high = high, .low = mpfr_get_d(number_, MPFR_RNDN)};
    }

private:
    mpfr_t number_;
};

}  // namespace flagsweep

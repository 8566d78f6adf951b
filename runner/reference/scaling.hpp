#pragma once

#include <cstddef>

#include "reference/multiprecision.hpp"
#include "reference/panel.hpp"

namespace flagsweep {

/// The last step of most BLAS operations: alpha * sum + beta * addend[index]. It can cancel too.
struct Scaling {
    double alpha = 1;
    double beta = 0;
    const Array* addend = nullptr;

    bool adds() const { return addend != nullptr && beta != 0; }

    /// Normalised.
    Estimate apply(const Estimate& sum, std::size_t index) const {
        Estimate result = sum.normalised().times(alpha);
        if (adds()) result.add(exact_element(*addend, index).times(beta));
        return result.normalised();
    }

    /// `sum` has 53 bits to spare, and is used up.
    Estimate apply_exactly(Multiprecision& sum, std::size_t index) const {
        mpfr_mul_d(sum.get(), sum.get(), alpha, MPFR_RNDN);
        if (adds()) {
            const Estimate element = exact_element(*addend, index);
            Multiprecision term(128);
            term.set(element.high, element.low);
            mpfr_mul_d(term.get(), term.get(), beta, MPFR_RNDN);
            mpfr_add(sum.get(), sum.get(), term.get(), MPFR_RNDN);
        }
        return sum.take_two_parts();
    }
};

}  // namespace flagsweep

#pragma once

#include <mpfr.h>

#include "expr/real.hpp"

namespace flagsweep {

/// Shows a Real to MPFR without copying or allocating.
class MpfrOperand {
public:
    explicit MpfrOperand(const Real& x) {
        (mpfr_custom_init_set)(&view_, x.kind_, x.exponent_, Real::precision,
                               const_cast<std::uint64_t*>(x.limbs_.data()));
    }
    operator mpfr_srcptr() const { return &view_; }

private:
    __mpfr_struct view_;
};

class MpfrResult {
public:
    /// The Real that `write(mpfr_ptr)` leaves.
    template <typename Write>
    static Real of(Write write) {
        Real result{Real::Unset{}};
        mpfr_t view;
        mpfr_custom_init_set(view, MPFR_ZERO_KIND, 0, Real::precision, result.limbs_.data());
        write(view);
        result.kind_ = mpfr_custom_get_kind(view);
        if (mpfr_regular_p(view)) result.exponent_ = mpfr_custom_get_exp(view);
        return result;
    }
};

/// The result of `function(result, operands..., rounding)`.
template <typename Function, typename... Reals>
Real call_mpfr(Function function, const Reals&... operands) {
    return MpfrResult::of([&](mpfr_ptr result) { function(result, MpfrOperand(operands)..., MPFR_RNDN); });
}

}  // namespace flagsweep

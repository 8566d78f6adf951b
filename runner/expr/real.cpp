#include "expr/real.hpp"

#include <cstdlib>

#include "expr/mpfr_view.hpp"

namespace flagsweep {
namespace {

/// Turns a result that was rounded toward zero into one rounded to odd. `inexact` is MPFR's ternary value.
void make_odd(mpfr_ptr truncated, int inexact) {
    if (inexact == 0 || !mpfr_regular_p(truncated) || mpfr_min_prec(truncated) == mpfr_get_prec(truncated))
        return;
    inexact < 0 ? mpfr_nextabove(truncated) : mpfr_nextbelow(truncated);
}

}  // namespace

Real::Real(double value) : Real(MpfrResult::of([&](mpfr_ptr x) { mpfr_set_d(x, value, MPFR_RNDN); })) {}

Real::Real(long double value) : Real(MpfrResult::of([&](mpfr_ptr x) { mpfr_set_ld(x, value, MPFR_RNDN); })) {}

Real Real::parse(const std::string& literal) {
    return MpfrResult::of(
        [&](mpfr_ptr x) { make_odd(x, mpfr_strtofr(x, literal.c_str(), nullptr, 0, MPFR_RNDZ)); });
}

Real Real::pi() {
    static const Real value = call_mpfr(mpfr_const_pi);
    return value;
}

double Real::to_double() const { return mpfr_get_d(MpfrOperand(*this), MPFR_RNDN); }

long double Real::to_extended() const {
    MPFR_DECL_INIT(narrow, 64);
    make_odd(narrow, (mpfr_set)(narrow, MpfrOperand(*this), MPFR_RNDZ));
    return mpfr_get_ld(narrow, MPFR_RNDZ);
}

bool Real::is_nan() const { return kind_ == MPFR_NAN_KIND; }
bool Real::is_finite() const { return is_zero() || std::abs(kind_) == MPFR_REGULAR_KIND; }
bool Real::is_zero() const { return std::abs(kind_) == MPFR_ZERO_KIND; }
bool Real::is_integer() const { return mpfr_integer_p(MpfrOperand(*this)) != 0; }

Real Real::operator-() const { return call_mpfr(mpfr_neg, *this); }
Real operator+(const Real& a, const Real& b) { return call_mpfr(mpfr_add, a, b); }
Real operator-(const Real& a, const Real& b) { return call_mpfr(mpfr_sub, a, b); }
Real operator*(const Real& a, const Real& b) { return call_mpfr(mpfr_mul, a, b); }
Real operator/(const Real& a, const Real& b) { return call_mpfr(mpfr_div, a, b); }
Real floor(const Real& x) { return call_mpfr(mpfr_rint_floor, x); }
Real fmod(const Real& a, const Real& b) { return call_mpfr(mpfr_fmod, a, b); }

std::partial_ordering operator<=>(const Real& a, const Real& b) {
    if (a.is_nan() || b.is_nan()) return std::partial_ordering::unordered;
    return (mpfr_cmp)(MpfrOperand(a), MpfrOperand(b)) <=> 0;
}

}  // namespace flagsweep

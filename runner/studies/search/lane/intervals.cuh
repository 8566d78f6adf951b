#include "studies/search/lane/numbers.hpp"

// A reference formula on a device, in doubles that enclose its true value.
namespace flagsweep::search {

/// NaN at both ends is surely NaN. From -inf to inf is unknown, and may be NaN too.
struct Interval {
    double low;
    double high;

    __device__ bool is_point() const { return low == high; }
    __device__ bool is_unknown() const { return low == -infinity() && high == infinity(); }
    __device__ bool nears_zero() const { return !is_point() && low <= 0 && high >= 0; }
};

__device__ Interval exactly(double x) { return {x, x}; }
__device__ Interval unknown() { return {-infinity(), infinity()}; }
__device__ Interval negated(Interval x) { return {-x.high, -x.low}; }

__device__ Interval magnitude(Interval x) {
    if (x.is_unknown() || x.low > 0) return x;
    if (x.is_point() || is_nan(x.low)) return exactly(fabs(x.low));
    return {fmax(-x.high, 0.0), fmax(-x.low, x.high)};
}

/// For an operation that is monotonic in each operand, and that encloses its result at two points.
template <typename Operation>
__device__ Interval at_corners(Interval a, Interval b, Operation operation) {
    if (a.is_unknown() || b.is_unknown()) return unknown();
    Interval all = operation(a.low, b.low);
    const bool a_is_wide = a.low < a.high, b_is_wide = b.low < b.high;
    for (int corner = 1; corner < 4; ++corner) {
        if ((corner % 2 == 1 && !a_is_wide) || (corner / 2 == 1 && !b_is_wide)) continue;
        const Interval one = operation(corner % 2 == 1 ? a.high : a.low, corner / 2 == 1 ? b.high : b.low);
        if (is_nan(one.low) != is_nan(all.low)) return unknown();
        all = {fmin(all.low, one.low), fmax(all.high, one.high)};
    }
    // NaN at both ends may hide numbers between them, as for asin from -2 to 2.
    return is_nan(all.low) && !is_nan(a.low) && !is_nan(b.low) && (a.nears_zero() || b.nears_zero())
               ? unknown()
               : all;
}

__device__ Interval sum(Interval a, Interval b) {
    return at_corners(a, b, [](double x, double y) {
        // Rounding down would make an exact cancellation -0.
        return x == -y ? exactly(x + y) : Interval{__dadd_rd(x, y), __dadd_ru(x, y)};
    });
}

__device__ Interval product(Interval a, Interval b) {
    if ((a.nears_zero() && fabs(b.low) == infinity()) || (b.nears_zero() && fabs(a.low) == infinity()))
        return unknown();
    return at_corners(a, b, [](double x, double y) { return Interval{__dmul_rd(x, y), __dmul_ru(x, y)}; });
}

__device__ Interval quotient(Interval a, Interval b) {
    if (b.nears_zero() || (a.nears_zero() && b.low == 0)) return unknown();
    return at_corners(a, b, [](double x, double y) { return Interval{__ddiv_rd(x, y), __ddiv_ru(x, y)}; });
}

__device__ Interval least_of(Interval a, Interval b) {
    return a.is_unknown() || b.is_unknown() ? unknown() : Interval{fmin(a.low, b.low), fmin(a.high, b.high)};
}

__device__ Interval is_less(Interval a, Interval b, bool or_equal) {
    if (a.is_unknown() || b.is_unknown()) return unknown();
    if (or_equal ? a.high <= b.low : a.high < b.low) return exactly(1);
    return (or_equal ? a.low <= b.high : a.low < b.high) ? unknown() : exactly(0);
}

__device__ Interval chosen(Interval condition, Interval then, Interval otherwise) {
    return condition.nears_zero() ? unknown() : condition.low == 0 ? otherwise : then;
}

/// Around what CUDA's math library gave. 2^-46 is 64 ulp or more, several times its largest stated error.
/// `can_leave_range` says that 0 or infinity may stand for a number that no double holds.
__device__ Interval around(double y, bool can_leave_range) {
    if (is_nan(y) || (!can_leave_range && (y == 0 || !is_finite(y)))) return exactly(y);
    const double size = fmin(fabs(y), 0x1.fffffffffffffp1023);
    const Interval sizes{fmax(size - size * 0x1p-46 - 0x1p-1068, 0.0), fabs(y) + size * 0x1p-46 + 0x1p-1068};
    return bits_as<i64>(y) < 0 ? negated(sizes) : sizes;
}

template <typename Function>
__device__ Interval monotonic(Interval x, Function function) {
    return at_corners(x, exactly(0), [&](double at, double) { return function(at); });
}

/// For a function whose slope is at most `slope`.
template <typename Function>
__device__ Interval gentle(Interval x, double slope, Function function) {
    if (!(x.low < x.high)) return function(x.low);
    const double reach = __dmul_ru(__dadd_ru(x.high, -x.low), slope);
    return is_finite(reach) ? sum(function(x.low), {-reach, reach}) : unknown();
}

template <typename Function>
__device__ Interval at_points(Interval a, Interval b, Function function) {
    return a.low < a.high || b.low < b.high ? unknown() : function(a.low, b.low);
}

__device__ Interval power(Interval base, Interval exponent) {
    if (base.nears_zero() || (base.low <= 0 && exponent.low < exponent.high)) return unknown();
    return at_corners(base, exponent, [](double x, double y) {
        return around(pow(x, y), x != 0 && is_finite(x) && is_finite(y));
    });
}

/// The value to a thousandth of an ulp of `format`; otherwise it raises `doubt`.
__device__ double settled(Interval x, const Format& format, u32* doubt) {
    if (!(x.low < x.high)) return x.low;
    if (x.low >= format.overflow || x.high <= -format.overflow) return copysign(infinity(), x.low);
    if (x.low > -0x1p-1000 && x.high < 0x1p-1000) return 0;
    const double middle = x.low / 2 + x.high / 2;
    if (!(format.in_ulps(x.high - x.low, middle) < 0x1p-10)) *doubt = 1;
    return middle;
}

}  // namespace flagsweep::search

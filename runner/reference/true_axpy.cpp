#include "reference/true_axpy.hpp"

#include <array>
#include <cfloat>
#include <cmath>

#include "base/clones.hpp"
#include "base/parallel.hpp"
#include "metrics/remainders.hpp"
#include "reference/blis_calls.hpp"
#include "reference/scaling.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t axpy_run = 512;
using AxpyRun = std::array<double, axpy_run>;

/// Whether f64 holds alpha times any element exactly, so that alpha x + y is rounded once.
bool products_are_exact(double alpha, const Array& x) {
    const bool is_single = std::fabs(alpha) <= FLT_MAX && static_cast<float>(alpha) == alpha;
    // BLIS does not read x when alpha is 0, and would miss a NaN.
    return is_single && alpha != 0 && !Accuracy(x.type()).two_parts();
}

void axpy_in_blis(double alpha, const Array& x, const Array& y, IndexRange run, TrueValues& into) {
    AxpyRun widened;
    const std::span<double> sums = into.high.as<double>().subspan(run.begin, run.size());
    x.widen(run.begin, {widened.data(), run.size()});
    y.widen(run.begin, sums);
    Blis<double>::axpy(alpha, {widened.data(), run.size()}, sums.data());
}

/// alpha x + y is exactly sum + the two roundings' errors, and only the sum of those is rounded. If it is not
/// exact, nothing has cancelled, so the result is good to about 2^-104: unless it overflows or underflows.
FLAGSWEEP_CLONE_FOR("fma")
void error_free_axpy(double alpha, const AxpyRun& __restrict x, const AxpyRun& __restrict y,
                     AxpyRun& __restrict high, AxpyRun& __restrict low) {
    for (std::size_t i = 0; i < axpy_run; ++i) {
        const double product = alpha * x[i];
        const double sum = product + y[i];
        const double lost = std::fma(alpha, x[i], -product) + addition_error(product, y[i], sum);
        high[i] = sum + lost;
        low[i] = addition_error(sum, lost, high[i]);
    }
}

Estimate exact_axpy(double alpha, const Array& x, const Array& y, std::size_t index) {
    const Estimate element = exact_element(x, index);
    Multiprecision exact(128);
    exact.set(element.high, element.low);
    return Scaling{.alpha = alpha, .beta = 1, .addend = &y}.apply_exactly(exact, index);
}

void axpy_in_two_parts(double alpha, const Array& x, const Array& y, IndexRange run, TrueValues& into) {
    AxpyRun xs{}, ys{}, high, low;
    x.widen(run.begin, {xs.data(), run.size()});
    y.widen(run.begin, {ys.data(), run.size()});
    error_free_axpy(alpha, xs, ys, high, low);
    const bool widened_exactly = !has_remainders(x.type()) && !has_remainders(y.type());
    for (std::size_t i = 0; i < run.size(); ++i) {
        const bool in_range = std::isfinite(low[i]) && (std::fabs(high[i]) > 0x1p-900 || xs[i] == 0);
        store_true_value(
            into, run.begin + i,
            widened_exactly && in_range ? Estimate{high[i], low[i]} : exact_axpy(alpha, x, y, run.begin + i));
    }
}

}  // namespace

std::string true_axpy(double alpha, const Array& x, const Array& y, Accuracy accuracy, TrueValues& into) {
    const bool one_rounding = !accuracy.two_parts() && products_are_exact(alpha, x);
    const auto compute = one_rounding ? axpy_in_blis : axpy_in_two_parts;
    parallel_for(x.size(), 512 * axpy_run, [&](std::size_t begin, std::size_t end) {
        IndexRange{begin, end}.for_each_part(axpy_run,
                                             [&](IndexRange run) { compute(alpha, x, y, run, into); });
    });
    return one_rounding ? "BLIS axpy in f64" : "axpy with error-free products";
}

}  // namespace flagsweep

#include "reference/panel_product.hpp"

#include <algorithm>
#include <cmath>

#include "reference/blis_calls.hpp"

namespace flagsweep {
namespace {

/// `value` rounded to a multiple of the last place of `anchor`, which is 1.5 times a far greater power of
/// two.
double rounded_at(double value, double anchor) { return (value + anchor) - anchor; }

double greatest_magnitude(std::span<const double> values) {
    double even = 0;
    double odd = std::fabs(values.back());
    for (std::size_t i = 0; i + 1 < values.size(); i += 2) {  // two chains hide the latency
        even = std::max(even, std::fabs(values[i]));
        odd = std::max(odd, std::fabs(values[i + 1]));
    }
    return std::max(odd, even);
}

}  // namespace

// d products, summed in any order, err by at most about d * u * sum|a_i * b_i| <= d * u * |a| * |b|.
void PanelProduct::Operand::measure(const Panel& whole) {
    bounds.resize(whole.rows());
    for (std::size_t i = 0; i < whole.rows(); ++i) {
        const double norm = std::sqrt(Blis<double>::dot(whole.row(i), whole.row(i).data()));
        bounds[i] = {norm, norm * unit_roundoff * static_cast<double>(whole.depth() + 1) / 2};
    }
}

// Ozaki's splitting. With a row's numbers below 2^e, its slices are multiples of 2^(e-22) and 2^(e-44) with
// at most 22 bits, so 256 products of slices add up exactly, in any order. Only products with what is left,
// below 2^(e-45), are rounded: 768 terms that err by less than 2^-79 times the two rows' 2^e.
void PanelProduct::Operand::slice(const Panel& whole) {
    for (Panel* part : {&first, &after_first, &second, &after_second})
        part->resize(whole.rows(), whole.depth());
    bounds.resize(whole.rows());
    for (std::size_t i = 0; i < whole.rows(); ++i) {
        const std::span<const double> row = whole.row(i);
        const double greatest = greatest_magnitude(row);
        const bool in_range = greatest > 0x1p-480 && greatest < 0x1p480;  // no product of slices leaves f64
        const double size = in_range ? std::ldexp(2.0, std::ilogb(greatest)) : 0;
        const double anchor = size * 0x1.8p30;

        double* const slice1 = first.row(i).data();
        double* const rest1 = after_first.row(i).data();
        double* const slice2 = second.row(i).data();
        double* const rest2 = after_second.row(i).data();
        bool has_rest = false;
        for (std::size_t j = 0; j < row.size(); ++j) {
            const double leading = rounded_at(row[j], anchor);
            const double rest = row[j] - leading;
            const double next = rounded_at(rest, anchor * 0x1p-22);
            slice1[j] = leading;
            rest1[j] = rest;
            slice2[j] = next;
            rest2[j] = rest - next;
            has_rest |= rest != next;
        }
        bounds[i] = in_range || greatest == 0 ? RowBound{size, has_rest ? size * 0x1p-79 : 0}
                                              : RowBound{HUGE_VAL, HUGE_VAL};
    }
}

void PanelProduct::multiply(const Panel& left, const Panel& right, double beta) {
    const auto rows_of = [](const Panel& panel) {
        return StridedMatrix<double>::of(panel.data(), panel.rows(), panel.depth());
    };
    if (results_.size() == 1) {
        results_[0] = (beta == 0 ? 0 : results_[0]) + Blis<double>::dot(left.row(0), right.data());
    } else if (right.rows() == 1) {
        Blis<double>::gemv(1, rows_of(left), right.data(), beta, results_.data());
    } else if (left.rows() == 1) {
        Blis<double>::gemv(1, rows_of(right), left.data(), beta, results_.data());
    } else {
        const auto columns = StridedMatrix<double>::of(right.data(), right.depth(), right.rows(), true);
        Blis<double>::gemm(1, rows_of(left), columns, beta, results_.data(), 1);
    }
}

void PanelProduct::add_results(std::span<Estimate> sums) const {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i].add(results_[i]);
}

void PanelProduct::add_to(std::span<Estimate> sums, const Panel& left, const Panel& right) {
    results_.resize(sums.size());
    if (sliced_) {
        left_.slice(left);
        right_.slice(right);
        multiply(left_.first, right_.first, 0);
        add_results(sums);
        multiply(left_.first, right_.second, 0);
        multiply(left_.second, right_.first, 1);
        add_results(sums);
        multiply(left_.first, right_.after_second, 0);
        multiply(left_.second, right_.after_first, 1);
        multiply(left_.after_second, right, 1);
    } else {
        left_.measure(left);
        right_.measure(right);
        multiply(left, right, 0);
    }
    std::size_t index = 0;
    for (const RowBound a : left_.bounds) {
        for (const RowBound b : right_.bounds) {
            sums[index].add(results_[index]);
            sums[index++].error += a.size * b.rounding + a.rounding * b.size;
        }
    }
}

}  // namespace flagsweep

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/time_limit.hpp"
#include "reference/blis_calls.hpp"
#include "reference/host_operation.hpp"

// The build forbids fusing and reordering, so these loops round as they are written.

namespace flagsweep {
namespace {

template <typename T, typename Term>
T serial_sum(std::size_t count, const Term& term) {
    T sum = 0;
    for (std::size_t i = 0; i < count; ++i) sum += term(i);
    return sum;
}

/// C = alpha A B + beta C. Where B's rows are contiguous, a row of sums advances together: each sum sees the
/// same terms in the same order, and memory is read in its own.
template <typename T>
void serial_gemm(T alpha, const StridedMatrix<T>& a, const StridedMatrix<T>& b, T beta, T* c) {
    std::vector<T> sums(b.columns);
    for (std::size_t i = 0; i < a.rows; ++i, c += b.columns) {
        if (i % 16 == 15) check_time_limit();
        if (b.row_stride == 1) {
            for (std::size_t j = 0; j < b.columns; ++j)
                sums[j] = serial_sum<T>(a.columns, [&](std::size_t k) { return a(i, k) * b(k, j); });
        } else {
            std::fill(sums.begin(), sums.end(), T{0});
            for (std::size_t k = 0; k < a.columns; ++k) {
                const T factor = a(i, k);
                const T* row = &b(k, 0);
                for (std::size_t j = 0; j < b.columns; ++j) sums[j] += factor * row[j];
            }
        }
        for (std::size_t j = 0; j < b.columns; ++j)
            c[j] = beta == 0 ? alpha * sums[j] : alpha * sums[j] + beta * c[j];
    }
}

template <typename T>
void serial_trsv(const StridedMatrix<T>& a, bool upper, T* x) {
    for (std::size_t step = 0; step < a.rows; ++step) {
        const std::size_t i = upper ? a.rows - 1 - step : step;
        const std::size_t first_solved = upper ? i + 1 : 0;
        T rest = x[i];
        for (std::size_t j = first_solved; j < first_solved + step; ++j) rest -= a(i, j) * x[j];
        x[i] = rest / a(i, i);
    }
}

}  // namespace

template <typename T>
void HostOperation<T>::run_serially() const {
    using Matrix = StridedMatrix<T>;
    const auto alpha = static_cast<T>(problem.alpha);
    const auto beta = static_cast<T>(problem.beta);
    const std::size_t n = problem.n;
    switch (problem.op) {
        case BlasOp::gemm:
            serial_gemm(alpha, Matrix::of(first, problem.m, problem.k, problem.trans_a),
                        Matrix::of(second, problem.k, n, problem.trans_b), beta, output);
            break;
        case BlasOp::gemv:  // as the row vector x' op(A)'
            serial_gemm(alpha, Matrix::of(second, 1, n), Matrix::of(first, n, problem.m, !problem.trans_a),
                        beta, output);
            break;
        case BlasOp::trsv:
            serial_trsv(Matrix::of(first, n, n, problem.trans_a), problem.upper != problem.trans_a, output);
            break;
        case BlasOp::axpy:
            for (std::size_t i = 0; i < n; ++i) output[i] += alpha * first[i];
            break;
        case BlasOp::dot:
            *output = serial_sum<T>(n, [&](std::size_t i) { return first[i] * second[i]; });
            break;
        case BlasOp::asum:
            *output = serial_sum<T>(n, [&](std::size_t i) { return std::fabs(first[i]); });
            break;
        case BlasOp::nrm2:
            *output = std::sqrt(serial_sum<T>(n, [&](std::size_t i) { return first[i] * first[i]; }));
    }
}

template void HostOperation<float>::run_serially() const;
template void HostOperation<double>::run_serially() const;

}  // namespace flagsweep

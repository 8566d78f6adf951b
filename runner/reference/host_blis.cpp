#include <algorithm>
#include <numeric>
#include <vector>

#include "base/parallel.hpp"
#include "reference/blis_calls.hpp"
#include "reference/host_operation.hpp"

// BLIS threads only gemm. The other operations are cut into pieces by their sizes alone, so that their bits
// do not depend on the thread count.

namespace flagsweep {
namespace {

/// Elements that are worth starting a thread for.
constexpr std::size_t host_piece = std::size_t{1} << 20;
/// The same for BLIS's nrm2 and asum, which are scalar loops.
constexpr std::size_t norm_piece = std::size_t{1} << 16;

unsigned gemm_threads(const BlasProblem& problem) {
    const std::size_t threads =
        std::min<std::size_t>(thread_count(), problem.m * problem.n * problem.k >> 22);
    return static_cast<unsigned>(std::max<std::size_t>(threads, 1));
}

template <typename T>
void threaded_gemv(T alpha, const StridedMatrix<T>& a, const T* x, T beta, T* y) {
    const std::size_t least_rows = a.column_stride == 1 ? 16 : 256;  // for long runs through memory
    const std::size_t rows = (host_piece / a.columns / least_rows + 1) * least_rows;
    parallel_for(a.rows, rows, [&](std::size_t begin, std::size_t end) {
        Blis<T>::gemv(alpha, a.part(begin, 0, end - begin, a.columns), x, beta, y + begin);
    });
}

template <typename T>
void threaded_trsv(const StridedMatrix<T>& a, bool upper, T* x) {
    constexpr std::size_t block = 1024;
    for (std::size_t solved = 0; solved < a.rows; solved += block) {
        const std::size_t size = std::min(block, a.rows - solved);
        const std::size_t first = upper ? a.rows - solved - size : solved;
        const std::size_t first_solved = upper ? first + size : 0;
        if (solved > 0)
            threaded_gemv<T>(-1, a.part(first, first_solved, size, solved), x + first_solved, 1, x + first);
        Blis<T>::trsv(a.part(first, first, size, size), upper, x + first);
    }
}

/// reduce(piece, its first index) for each piece of x.
template <typename T, typename Reduce>
std::vector<T> reduce_pieces(std::span<const T> x, std::size_t piece, const Reduce& reduce) {
    std::vector<T> results((x.size() + piece - 1) / piece);
    parallel_for(x.size(), piece, [&](std::size_t begin, std::size_t end) {
        results[begin / piece] = reduce(x.subspan(begin, end - begin), begin);
    });
    return results;
}

}  // namespace

template <typename T>
void HostOperation<T>::run_in_blis() const {
    using Matrix = StridedMatrix<T>;
    const auto alpha = static_cast<T>(problem.alpha);
    const auto beta = static_cast<T>(problem.beta);
    const auto reduce = [&](std::size_t piece, const auto& of_piece) {
        return reduce_pieces<T>({first, problem.n}, piece, of_piece);
    };
    const auto total = [](const std::vector<T>& sums) {
        return std::accumulate(sums.begin(), sums.end(), T{0});
    };
    switch (problem.op) {
        case BlasOp::gemm:
            Blis<T>::gemm(alpha, Matrix::of(first, problem.m, problem.k, problem.trans_a),
                          Matrix::of(second, problem.k, problem.n, problem.trans_b), beta, output,
                          gemm_threads(problem));
            break;
        case BlasOp::gemv:
            threaded_gemv(alpha, Matrix::of(first, problem.m, problem.n, problem.trans_a), second, beta,
                          output);
            break;
        case BlasOp::trsv:
            threaded_trsv(Matrix::of(first, problem.n, problem.n, problem.trans_a),
                          problem.upper != problem.trans_a, output);
            break;
        case BlasOp::axpy:
            parallel_for(problem.n, host_piece, [&](std::size_t begin, std::size_t end) {
                Blis<T>::axpy(alpha, {first + begin, end - begin}, output + begin);
            });
            break;
        case BlasOp::dot:
            *output = total(reduce(
                host_piece, [&](auto x, std::size_t begin) { return Blis<T>::dot(x, second + begin); }));
            break;
        case BlasOp::asum:
            *output = total(reduce(norm_piece, [](auto x, std::size_t) { return Blis<T>::asum(x); }));
            break;
        case BlasOp::nrm2: {
            const std::vector<T> norms =
                reduce(norm_piece, [](auto x, std::size_t) { return Blis<T>::nrm2(x); });
            *output = norms.size() == 1 ? norms[0] : Blis<T>::nrm2(norms);
        }
    }
}

template void HostOperation<float>::run_in_blis() const;
template void HostOperation<double>::run_in_blis() const;

}  // namespace flagsweep

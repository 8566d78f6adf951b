#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "reference/blas.hpp"
#include "support/arrays.hpp"

namespace flagsweep::test {

constexpr std::array all_blas_ops{BlasOp::gemm, BlasOp::gemv, BlasOp::axpy, BlasOp::dot,
                                  BlasOp::nrm2, BlasOp::asum, BlasOp::trsv};

using Draw = std::function<long double()>;

/// Either sign, with an exponent drawn evenly from [least, greatest].
inline Draw spread(int least, int greatest, std::uint64_t seed = 1) {
    return [=, random = std::mt19937_64(seed)]() mutable {
        const long double significand = static_cast<long double>(random() | 1ULL << 63) * 0x1p-63L;
        const int exponent = std::uniform_int_distribution(least, greatest)(random);
        return std::ldexp(random() % 2 == 0 ? significand : -significand, exponent);
    };
}

/// A problem that owns its operands.
struct BlasCase {
    BlasProblem problem;
    ElementType output_type;
    Array first, second, initial;

    BlasCase(const BlasProblem& posed, ElementType input, ElementType output, const Draw& draw)
        : problem(posed), output_type(output) {
        const auto drawn = [&](ElementType type, std::size_t count) {
            Array array(type, {count});
            for (std::size_t i = 0; i < count; ++i) set_element(array, i, draw());
            return array;
        };
        const std::size_t m = problem.m, n = problem.n, k = problem.k;
        const BlasOp op = problem.op;
        first = drawn(input, op == BlasOp::gemm   ? m * k
                             : op == BlasOp::gemv ? m * n
                             : op == BlasOp::trsv ? n * n
                                                  : n);
        second = drawn(input, op == BlasOp::gemm ? k * n : op == BlasOp::gemv || op == BlasOp::dot ? n : 0);
        initial =
            drawn(output, op == BlasOp::axpy || op == BlasOp::trsv || problem.beta != 0 ? output_size() : 0);
    }

    std::size_t output_size() const {
        if (problem.op == BlasOp::gemm) return problem.m * problem.n;
        if (problem.op == BlasOp::gemv) return problem.m;
        return problem.op == BlasOp::axpy || problem.op == BlasOp::trsv ? problem.n : 1;
    }

    BlasOperands operands() const {
        return {&first,
                second.size() != 0 ? &second : nullptr,
                initial.size() != 0 ? &initial : nullptr,
                output_type,
                {output_size()}};
    }

    /// Makes a triangular system well conditioned.
    void strengthen_diagonal() {
        if (problem.op != BlasOp::trsv) return;
        for (std::size_t i = 0; i < problem.n; ++i) set_element(first, i * problem.n + i, 3.0L * problem.n);
    }
};

/// The operation as a textbook has it, from left to right, in the arithmetic of T.
template <typename T>
std::vector<T> textbook_result(const BlasCase& given) {
    const BlasProblem& p = given.problem;
    const auto at = [](const Array& array, std::size_t index) {
        return static_cast<T>(element_of(array, index));
    };
    const auto entry = [&](const Array& array, bool transposed, std::size_t rows, std::size_t columns,
                           std::size_t i,
                           std::size_t j) { return at(array, transposed ? j * rows + i : i * columns + j); };
    const auto sum = [](std::size_t count, const std::function<T(std::size_t)>& term) {
        T total = 0;
        for (std::size_t i = 0; i < count; ++i) total = total + term(i);
        return total;
    };
    const auto scaled = [&](const T& product, std::size_t index) {
        const T result = static_cast<T>(p.alpha) * product;
        return p.beta == 0 ? result : result + static_cast<T>(p.beta) * at(given.initial, index);
    };
    const Array &a = given.first, &b = given.second;
    const bool upper = p.upper != p.trans_a;
    using std::abs, std::sqrt;

    std::vector<T> out(given.output_size());
    for (std::size_t step = 0; step < out.size(); ++step) {
        const std::size_t i = p.op == BlasOp::trsv && upper ? p.n - 1 - step : step;
        switch (p.op) {
            case BlasOp::gemm:
                out[i] = scaled(sum(p.k,
                                    [&](auto l) {
                                        return entry(a, p.trans_a, p.m, p.k, i / p.n, l) *
                                               entry(b, p.trans_b, p.k, p.n, l, i % p.n);
                                    }),
                                i);
                break;
            case BlasOp::gemv:
                out[i] = scaled(
                    sum(p.n, [&](auto j) { return entry(a, p.trans_a, p.m, p.n, i, j) * at(b, j); }), i);
                break;
            case BlasOp::axpy: out[i] = static_cast<T>(p.alpha) * at(a, i) + at(given.initial, i); break;
            case BlasOp::dot: out[i] = sum(p.n, [&](auto j) { return at(a, j) * at(b, j); }); break;
            case BlasOp::nrm2: out[i] = sqrt(sum(p.n, [&](auto j) { return at(a, j) * at(a, j); })); break;
            case BlasOp::asum: out[i] = sum(p.n, [&](auto j) { return abs(at(a, j)); }); break;
            case BlasOp::trsv:
                out[i] = at(given.initial, i);
                for (std::size_t j = upper ? i + 1 : 0; j < (upper ? p.n : i); ++j)
                    out[i] = out[i] - entry(a, p.trans_a, p.n, p.n, i, j) * out[j];
                out[i] = out[i] / entry(a, p.trans_a, p.n, p.n, i, i);
        }
    }
    return out;
}

}  // namespace flagsweep::test

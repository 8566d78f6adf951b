#include "reference/blas.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reference/scaling.hpp"
#include "reference/triangular.hpp"
#include "reference/true_axpy.hpp"
#include "reference/true_product.hpp"

namespace flagsweep {
namespace {

// Each function fills `into` and returns the name of its method.

std::string product_method(std::string_view operation, const TrueProduct& product) {
    return fmt::format("BLIS {} {}", operation, product.is_sliced() ? "on f64 slices" : "in f64");
}

std::string true_product(std::string_view operation, const Factor& left, const Factor& right,
                         const Scaling& scaling, Accuracy accuracy, TrueValues& into) {
    const TrueProduct product(left, right, accuracy);
    product.compute(scaling, into);
    return product_method(operation, product);
}

std::string true_norm(const Factor& vector, Accuracy accuracy, TrueValues& into) {
    const TrueProduct product(vector, vector, accuracy);
    TrueValues squares{.high = Array(ElementType::f64, {1}), .low = Array(ElementType::f64, {1})};
    product.compute({}, squares);

    Multiprecision norm(ExactSum::bits);
    const double sum = squares.high.as<double>()[0];
    if (sum > 0x1p-900 && std::isfinite(sum))
        norm.set(sum, squares.low.as<double>()[0]);
    else
        product.first_element_exactly().write_to(norm);
    mpfr_sqrt(norm.get(), norm.get(), MPFR_RNDN);
    store_true_value(into, 0, norm.take_two_parts());
    return product_method("nrm2", product);
}

std::string true_solution(const TriangularSystem& system, Accuracy accuracy, TrueValues& into) {
    if (solve_by_refinement(system, accuracy, into)) return "BLIS trsv with refinement";
    return fmt::format("trsv in {}-bit MPFR", solve_in_multiprecision(system, accuracy, into));
}

std::string true_result(const BlasProblem& problem, const BlasOperands& operands, Accuracy accuracy,
                        TrueValues& into) {
    const Scaling scaling{problem.alpha, problem.beta, operands.initial};
    const Factor x{.array = operands.first, .depth = problem.n};
    const Factor y{.array = operands.second, .depth = problem.n};
    switch (problem.op) {
        case BlasOp::gemm:
            return true_product("gemm", {operands.first, problem.m, problem.k, problem.trans_a},
                                {operands.second, problem.n, problem.k, !problem.trans_b}, scaling, accuracy,
                                into);
        case BlasOp::gemv:
            return true_product("gemv", {operands.first, problem.m, problem.n, problem.trans_a}, y, scaling,
                                accuracy, into);
        case BlasOp::dot: return true_product("dot", x, y, {}, accuracy, into);
        case BlasOp::asum:
            return true_product("asum", {.array = operands.first, .depth = problem.n, .magnitudes = true},
                                {.depth = problem.n}, {}, accuracy, into);
        case BlasOp::nrm2: return true_norm(x, accuracy, into);
        case BlasOp::axpy:
            return true_axpy(problem.alpha, *operands.first, *operands.initial, accuracy, into);
        case BlasOp::trsv: break;
    }
    const Factor triangle{.array = operands.first,
                          .rows = problem.n,
                          .depth = problem.n,
                          .transposed = problem.trans_a,
                          .mirrored = problem.upper != problem.trans_a};
    return true_solution({triangle, operands.initial}, accuracy, into);
}

}  // namespace

TrueValues blas_reference(const BlasProblem& problem, const BlasOperands& operands) {
    const Accuracy accuracy(operands.output_type);
    TrueValues result{.high = Array(ElementType::f64, operands.output_shape)};
    if (accuracy.two_parts()) result.low = Array(ElementType::f64, operands.output_shape);
    const std::string method = true_result(problem, operands, accuracy, result);
    result.description = fmt::format("{} ({}+ bits)", method, accuracy.bits());
    return result;
}

std::uint64_t blas_reference_bytes(const BlasProblem& problem, ElementType output_type) {
    const std::uint64_t element = Accuracy(output_type).two_parts() ? 2 * sizeof(double) : sizeof(double);
    const std::uint64_t m = problem.m;
    const std::uint64_t n = problem.n;
    switch (problem.op) {
        case BlasOp::gemm: return m * n * element + TrueProduct::scratch_bytes(m, n, problem.k);
        case BlasOp::gemv: return m * element + TrueProduct::scratch_bytes(m, 1, n);
        case BlasOp::axpy: return n * element;
        case BlasOp::dot:
        case BlasOp::nrm2:
        case BlasOp::asum: return element + TrueProduct::scratch_bytes(1, 1, n);
        case BlasOp::trsv: break;
    }
    // Room for 4n bits an unknown, where a random triangle calls for about n, and for the threads' panels.
    return n * (element + n / 2 + 256) + (std::uint64_t{4} << 20);
}

}  // namespace flagsweep

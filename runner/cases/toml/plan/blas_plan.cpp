#include "cases/toml/plan/blas_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/toml/plan/steps.hpp"

namespace flagsweep {
namespace {

struct NamedOperand {
    const Text& name;
    const Buffer& buffer;
};

[[noreturn]] void refuse_shape(const NamedOperand& operand, const std::string& wanted) {
    throw InputError(operand.name.position,
                     fmt::format("'{}' has shape {}, but the reference needs {}", operand.name.value,
                                 to_string(operand.buffer.shape), wanted));
}

/// Rows and columns, after any transposition.
std::pair<std::size_t, std::size_t> matrix_size(const NamedOperand& operand, bool transposed) {
    const Shape& shape = operand.buffer.shape;
    if (shape.size() != 2) refuse_shape(operand, "a matrix: give it shape = [rows, columns]");
    return {shape[transposed ? 1 : 0], shape[transposed ? 0 : 1]};
}

void require_length(const NamedOperand& operand, std::size_t length) {
    if (element_count(operand.buffer.shape) != length)
        refuse_shape(operand, fmt::format("a length of {}", length));
}

void fit_sizes(BlasProblem& problem, const NamedOperand& first, const NamedOperand& second,
               const NamedOperand& output) {
    switch (problem.op) {
        case BlasOp::gemm: {
            std::tie(problem.m, problem.k) = matrix_size(first, problem.trans_a);
            problem.n = matrix_size(second, problem.trans_b).second;
            if (matrix_size(second, problem.trans_b).first != problem.k)
                refuse_shape(second, fmt::format("{} {} to match '{}'", problem.k,
                                                 problem.trans_b ? "columns" : "rows", first.name.value));
            if (matrix_size(output, false) != std::pair(problem.m, problem.n))
                refuse_shape(output, to_string(Shape{problem.m, problem.n}));
            return;
        }
        case BlasOp::gemv:
            std::tie(problem.m, problem.n) = matrix_size(first, problem.trans_a);
            require_length(second, problem.n);
            return require_length(output, problem.m);
        case BlasOp::trsv:
            problem.n = matrix_size(first, false).first;
            if (matrix_size(first, false).second != problem.n) refuse_shape(first, "a square matrix");
            return require_length(output, problem.n);
        default:
            problem.n = element_count(first.buffer.shape);
            require_length(second, problem.n);
            return require_length(output, problem.op == BlasOp::axpy ? problem.n : 1);
    }
}

void require_input(const NamedOperand& operand) {
    if (!is_input(operand.buffer.role))
        throw InputError(operand.name.position,
                         fmt::format("the reference reads '{}', which has no initial values: give it "
                                     "role = \"inout\" and 'init'",
                                     operand.name.value));
}

}  // namespace

BlasReference plan_blas(const ReferenceConfig& config, const Case& planned, const Scope& scope) {
    BlasReference plan{.problem = config.blas, .first = buffer_index(planned, config.first)};
    if (config.second) plan.second = buffer_index(planned, *config.second);
    if (config.alpha) plan.problem.alpha = static_cast<double>(number_of(*config.alpha, scope, "'alpha'"));
    if (config.beta) plan.problem.beta = static_cast<double>(number_of(*config.beta, scope, "'beta'"));
    plan.reads_output =
        plan.problem.beta != 0 || plan.problem.op == BlasOp::axpy || plan.problem.op == BlasOp::trsv;

    const NamedOperand first{config.first, planned.buffers[plan.first]};
    const NamedOperand second =
        plan.second ? NamedOperand{*config.second, planned.buffers[*plan.second]} : first;
    const NamedOperand output{config.output, planned.buffers[buffer_index(planned, config.output)]};
    require_input(first);
    require_input(second);
    if (plan.reads_output) require_input(output);
    fit_sizes(plan.problem, first, second, output);
    return plan;
}

double blas_flops(const BlasProblem& problem) {
    const auto m = static_cast<double>(problem.m);
    const auto n = static_cast<double>(problem.n);
    if (problem.op == BlasOp::trsv) return n * n;
    if (problem.op == BlasOp::asum) return n;
    return 2 * m * n * static_cast<double>(problem.k);  // sizes that an operation lacks are 1
}

double blas_bytes(const Output& output, const Case& planned) {
    const BlasReference& plan = output.reference->blas;
    const auto bytes = [&](std::size_t buffer) {
        return static_cast<double>(planned.buffers[buffer].bytes());
    };
    const auto n = static_cast<double>(plan.problem.n);
    const double share_of_first = plan.problem.op == BlasOp::trsv ? (n + 1) / (2 * n) : 1;
    const double second = plan.second && plan.second != plan.first ? bytes(*plan.second) : 0;
    return share_of_first * bytes(plan.first) + second + bytes(output.buffer) * (plan.reads_output ? 2 : 1);
}

}  // namespace flagsweep

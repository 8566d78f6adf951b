#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "metrics/error.hpp"
#include "studies/diagnose/experiments.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

Array magnitudes_of(const Array& array) {
    Array magnitudes(ElementType::f64, array.shape());
    array.widen(0, magnitudes.as<double>());
    for (double& value : magnitudes.as<double>()) value = std::fabs(value);
    return magnitudes;
}

/// A sum of n products, in any order, errs by at most gamma * sum |products|, where gamma = n u / (1 - n u)
/// and u is the unit roundoff (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
std::optional<Array> rounding_bounds(const DiagnosisContext& context, const Output& output,
                                     std::size_t terms) {
    constexpr std::size_t scaling_roundings = 3;  // alpha, beta and their sum
    const double nu =
        std::ldexp(static_cast<double>(terms + scaling_roundings), -traits(output.type).precision);
    if (nu >= 1) return std::nullopt;
    BlasProblem problem = output.reference->blas.problem;
    problem.alpha = std::fabs(problem.alpha);
    problem.beta = std::fabs(problem.beta);
    BlasOperands operands = context.runner.data().operands(output);
    std::deque<Array> magnitudes;
    for (const Array** operand : {&operands.first, &operands.second, &operands.initial}) {
        if (*operand != nullptr) *operand = &magnitudes.emplace_back(magnitudes_of(**operand));
    }
    Array bounds = blas_reference(problem, operands).high;
    for (double& bound : bounds.as<double>()) bound *= nu / (1 - nu);
    return bounds;
}

bool lies_within(const Array& output, const TrueValues& truth, const Array& bounds) {
    std::vector<double> values(output.size());
    output.widen(0, values);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const double low = truth.low.size() > 0 ? truth.low.as<double>()[index] : 0;
        if (!(std::fabs(values[index] - truth.high.as<double>()[index] - low) <= bounds.as<double>()[index]))
            return false;
    }
    return true;
}

/// If it does, the kernel adds in the loop's order, and the difference is a flag's.
bool matches_when_precise_and_unfused(const DiagnosisContext& context, std::size_t output,
                                      const std::string& serial_id) {
    const Variant unfused = with_flags(context.planned().baseline(), {.fmad = false});
    Device::Loaded(context.runner.device(), context.runner.session().build(context.planned(), unfused))
        .run({});
    return result_id(*context.runner.read_output(output)) == serial_id;
}

}  // namespace

std::optional<Diagnosis> compare_with_serial(const DiagnosisContext& context) {
    const std::size_t output = *context.planned().blas_output();
    const BlasProblem& problem = context.planned().outputs[output].reference->blas.problem;
    const Judge& judge = context.runner.judge_of(output);
    const Row& serial = context.rows.front();
    const bool is_plain_sum = problem.op != BlasOp::axpy && problem.op != BlasOp::trsv;
    const std::size_t terms = problem.op == BlasOp::gemm ? problem.k : problem.n;
    if (!is_plain_sum || terms < 3 || !judge.truth || !serial.difference || serial.difference->count == 0)
        return std::nullopt;
    if (matches_when_precise_and_unfused(context, output, serial.result_id)) return std::nullopt;

    const auto bounds = rounding_bounds(context, context.planned().outputs[output], terms);
    const Array& loop = context.runner.data().library_result("serial").output;
    if (!bounds || !lies_within(*judge.baseline, *judge.truth, *bounds) ||
        !lies_within(loop, *judge.truth, *bounds))
        return std::nullopt;
    const double kernel_error = measure_error(*judge.baseline, *judge.truth).rel_l2_err.value_or(0);
    const double loop_error = serial.error->rel_l2_err.value_or(0);
    const char* closer = kernel_error == loop_error  ? "they are equally close"
                         : kernel_error < loop_error ? "the kernel is closer"
                                                     : "the CPU loop is closer";
    return diagnosis_of(
        cause::summation_order,
        fmt::format("the kernel and the CPU's left-to-right loop differ in {} of {} elements, and still "
                    "differ with fmad=false; both lie "
                    "within the rounding bound for {} terms, and {} to the exact result (rel_l2_err {:.3g} "
                    "for the kernel, {:.3g} for the loop)",
                    serial.difference->count, loop.size(), terms, closer, kernel_error, loop_error));
}

}  // namespace flagsweep

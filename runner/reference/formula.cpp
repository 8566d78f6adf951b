#include "reference/formula.hpp"

#include <fmt/core.h>

#include "reference/estimate.hpp"
#include "reference/formula_passes.hpp"

namespace flagsweep {

void check_formula(const Formula& formula, const std::map<std::string, Shape>& buffers) {
    plan_formula(formula, buffers);
}

TrueValues formula_reference(const Formula& formula, const std::map<std::string, const Array*>& buffers) {
    std::map<std::string, Shape> shapes;
    for (const auto& [name, array] : buffers) shapes[name] = array->shape();
    FormulaJob job{formula.expression, plan_formula(formula, shapes)};
    for (const FormulaTerm& term : job.plan.terms) {
        const bool reads = term.kind == FormulaTerm::Kind::buffer || term.kind == FormulaTerm::Kind::element;
        job.arrays.push_back(reads ? buffers.at(term.node->text) : nullptr);
    }
    const Accuracy accuracy(formula.output_type);
    TrueValues truth{Array(ElementType::f64, formula.output_shape),
                     accuracy.two_parts() ? Array(ElementType::f64, formula.output_shape) : Array(),
                     fmt::format("formula ({}+ bits)", accuracy.bits())};
    const ElementMask remaining = evaluate_in_doubles(job, accuracy.bits(), truth.high.as<double>());
    evaluate_precisely(job, remaining, truth.high.as<double>(), truth.low.as<double>());
    return truth;
}

}  // namespace flagsweep

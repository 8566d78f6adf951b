#include <fmt/format.h>

#include <algorithm>

#include "plan/steps.hpp"

namespace flagsweep {
namespace {

std::string reference_advice(const Case& planned) {
    const bool can_promote = std::ranges::all_of(planned.buffers, [](const BufferPlan& buffer) {
        return buffer.type == ElementType::f32 || !traits(buffer.type).is_float;
    });
    return can_promote ? "reference = { op = \"promote\" }" : "a reference with 'expr' or 'file'";
}

Tolerance evaluate(const CaseSource& source, const ToleranceConfig& config, const Case& planned,
                   bool has_reference) {
    if (config.deterministic && source.config.run.determinism_runs < 2)
        throw InputError(*config.deterministic,
                         "'tolerance' asks for 'deterministic', which needs determinism_runs of 2 or more");
    Tolerance tolerance{.deterministic = config.deterministic.has_value()};
    for (const auto& [key, expression] : config.limits) {
        const auto limit = static_cast<double>(number_of(expression, planned.scope, "a tolerance"));
        if (!(limit >= 0))
            throw InputError(expression.position(),
                             fmt::format("'{}' must be 0 or more, not {}", key.value, limit));
        if (key.value == "atol" || key.value == "rtol") {
            if (!tolerance.element) tolerance.element.emplace();
            (key.value == "atol" ? tolerance.element->atol : tolerance.element->rtol) = limit;
        } else if (has_reference || key.value.starts_with("diff_")) {
            tolerance.limits.emplace_back(key.value, limit);
        } else {
            throw InputError(key.position,
                             fmt::format("'{}' needs a reference; add {}, or limit the change from "
                                         "the baseline with 'diff_rel_l2_err', 'atol' or 'rtol'",
                                         key.value, reference_advice(planned)));
        }
    }
    return tolerance;
}

void plan_own_tolerances(const CaseSource& source, const std::vector<Argument>& arguments, Case& planned) {
    for (const Argument& argument : arguments) {
        plan_own_tolerances(source, argument.fields, planned);
        if (!argument.tolerance) continue;
        const std::size_t output = buffer_index(planned, argument.name);
        planned.buffers[output].tolerance =
            evaluate(source, *argument.tolerance, planned, planned.reference_for(output) != nullptr);
    }
}

}  // namespace

void plan_tolerance(const CaseSource& source, Case& planned) {
    const Tolerance shared = evaluate(source, source.kernel.tolerance, planned, !planned.references.empty());
    for (const std::size_t output : planned.outputs()) planned.buffers[output].tolerance = shared;
    plan_own_tolerances(source, source.kernel.arguments, planned);
}

}  // namespace flagsweep

#include <fmt/format.h>

#include <algorithm>

#include "cases/toml/plan/steps.hpp"

namespace flagsweep {
namespace {

std::string reference_advice(const Case& planned) {
    const bool can_promote = std::ranges::all_of(planned.buffers, [](const Buffer& buffer) {
        return buffer.type == ElementType::f32 || !traits(buffer.type).is_float;
    });
    return can_promote ? "reference = { op = \"promote\" }" : "reference = { op = \"shadow\" }";
}

Tolerance evaluate(const CaseSource& source, const ToleranceConfig& config, const Case& planned,
                   bool has_reference) {
    if (config.deterministic && source.config.run.determinism_runs < 2)
        throw InputError(*config.deterministic,
                         "'tolerance' asks for 'deterministic', which needs determinism_runs of 2 or more");
    Tolerance tolerance{.deterministic = config.deterministic.has_value()};
    for (const auto& [key, expression] : config.limits) {
        const auto limit = static_cast<double>(number_of(expression, source.scope, "a tolerance"));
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

}  // namespace

void plan_tolerance(CaseSource& source, Case& planned) {
    const bool any_has_reference = std::ranges::any_of(
        planned.outputs, [](const Output& output) { return output.reference != nullptr; });
    const Tolerance shared = evaluate(source, source.kernel.tolerance, planned, any_has_reference);
    for (Output& output : planned.outputs) {
        const auto& own = std::ranges::find(source.views, output.name, &View::name)->argument->tolerance;
        output.tolerance = own ? evaluate(source, *own, planned, output.reference != nullptr) : shared;
    }
}

}  // namespace flagsweep

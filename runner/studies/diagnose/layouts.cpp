#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "metrics/error.hpp"
#include "studies/diagnose/experiments.hpp"

namespace flagsweep {
namespace {

/// Every subset is tried, so each further matrix doubles the runs.
constexpr std::size_t most_matrices = 5;

std::vector<std::size_t> matrices_of(const Case& planned) {
    std::vector<std::size_t> matrices;
    for (std::size_t index = 0; index < planned.buffers.size() && matrices.size() < most_matrices; ++index) {
        const Buffer& buffer = planned.buffers[index];
        const auto long_axes = std::ranges::count_if(buffer.shape, [](std::size_t size) { return size > 1; });
        if (buffer.role != Role::scratch && long_axes >= (buffer.layout.lanes > 1 ? 3 : 2))
            matrices.push_back(index);
    }
    return matrices;
}

/// Nothing where the buffer's `ld` is too short for the other order.
std::optional<Case> with_other_order(Case planned, const std::vector<std::size_t>& flipped) {
    for (const std::size_t index : flipped) {
        Buffer& buffer = planned.buffers[index];
        Layout& layout = buffer.layout;
        layout.column_major = !layout.column_major;
        if (layout.leading_dimension != 0 && layout.leading_dimension < line_length(buffer.shape, layout))
            return std::nullopt;
        planned.workload.buffers[index].bytes =
            stored_elements(buffer.shape, layout) * traits(buffer.type).bytes;
    }
    return planned;
}

std::optional<ErrorStatistics> error_in(const Case& trial, const DiagnosisContext& context,
                                        std::size_t output) {
    Device& device = context.runner.device();
    const Buffer& buffer = trial.buffers[trial.outputs[output].buffer];
    try {
        device.use(context.runner.data().setup(trial, false));
        Device::Loaded(device, *context.program).run({});
        const auto whole = std::make_shared<const Array>(from_storage(
            device.read(trial.outputs[output].buffer), buffer.type, buffer.shape, buffer.layout));
        return measure_error(*elements_in(whole, trial.outputs[output], trial),
                             *context.runner.judge_of(output).truth);
    } catch (const VariantFailure&) {
        return std::nullopt;
    }
}

Diagnosis layout_diagnosis(const Case& trial, const std::vector<std::size_t>& flipped, double before,
                           double after) {
    const Framework framework = trial.kernel->framework;
    std::vector<std::string> orders;
    std::vector<std::string> edits;
    for (const std::size_t index : flipped) {
        const Buffer& buffer = trial.buffers[index];
        orders.push_back(
            fmt::format("'{}' {}-major", buffer.name, buffer.layout.column_major ? "column" : "row"));
        const bool is_by_column = buffer.layout.column_major;
        if (framework == Framework::none)
            edits.push_back(
                fmt::format("layout = \"{}\" on '{}'", is_by_column ? "col" : "row", buffer.name));
        else if (framework == Framework::numba)  // its kernels follow the array's strides
            edits.push_back(buffer.name + ".T");
        else if (framework == Framework::python)
            edits.push_back(fmt::format("'{}' with order=\"{}\"", buffer.name, is_by_column ? 'F' : 'C'));
        else
            edits.push_back(fmt::format("'{}' in {} order", buffer.name, is_by_column ? "Fortran" : "C"));
    }
    return {cause::layout,
            fmt::format("with {}, which is to say transposed, rel_l2_err falls from {:.3g} to {:.3g}",
                        fmt::join(orders, ", "), before, after),
            fmt::format("If the kernel means that, {} {}; if not, exchange its row and column indices.",
                        framework == Framework::none ? "set" : "pass", fmt::join(edits, ", "))};
}

}  // namespace

Findings vary_layouts(const DiagnosisContext& context, SecondOpinion& opinion, std::size_t output) {
    const Case& planned = context.planned();
    const double before = context.rows[output].error->rel_l2_err.value_or(HUGE_VAL);
    const std::vector<std::size_t> matrices = matrices_of(planned);
    std::vector<unsigned> subsets((1U << matrices.size()) - 1);
    std::iota(subsets.begin(), subsets.end(), 1U);
    std::ranges::stable_sort(subsets, {}, [](unsigned subset) { return std::popcount(subset); });

    Findings findings;
    for (const unsigned subset : subsets) {
        std::vector<std::size_t> flipped;
        for (std::size_t bit = 0; bit < matrices.size(); ++bit) {
            if ((subset >> bit & 1U) != 0) flipped.push_back(matrices[bit]);
        }
        const auto trial = with_other_order(planned, flipped);
        const auto error = trial ? error_in(*trial, context, output) : std::nullopt;
        if (!error || is_gross(*error, planned.outputs[output].type) ||
            !(error->rel_l2_err.value_or(HUGE_VAL) < before / 10))
            continue;
        const Buffer& matrix = planned.buffers[flipped.front()];
        findings
            .emplace(planned.outputs[output].name,
                     layout_diagnosis(*trial, flipped, before, *error->rel_l2_err))
            ->second.position =
            opinion.line_using(matrix.name, is_input(matrix.role) ? BufferUse::read : BufferUse::write);
        break;
    }
    if (!subsets.empty()) context.runner.device().use(context.runner.data().setup(planned, false));
    return findings;
}

}  // namespace flagsweep

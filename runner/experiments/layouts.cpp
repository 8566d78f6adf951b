#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "experiments/experiments.hpp"
#include "metrics/error.hpp"

namespace flagsweep {
namespace {

/// Every subset is tried, so each further matrix doubles the runs.
constexpr std::size_t most_matrices = 5;

std::vector<std::size_t> matrices_of(const Case& planned) {
    std::vector<std::size_t> matrices;
    for (std::size_t index = 0; index < planned.buffers.size() && matrices.size() < most_matrices; ++index) {
        const BufferPlan& buffer = planned.buffers[index];
        const auto long_axes = std::ranges::count_if(buffer.shape, [](std::size_t size) { return size > 1; });
        if (buffer.role != Role::scratch && long_axes >= (buffer.layout.lanes > 1 ? 3 : 2))
            matrices.push_back(index);
    }
    return matrices;
}

/// Nothing where the buffer's `ld` is too short for the other order.
std::optional<Case> with_other_order(Case planned, const std::vector<std::size_t>& flipped) {
    for (const std::size_t index : flipped) {
        BufferPlan& buffer = planned.buffers[index];
        Layout& layout = buffer.layout;
        layout.column_major = !layout.column_major;
        if (layout.leading_dimension != 0 && layout.leading_dimension < line_length(buffer.shape, layout))
            return std::nullopt;
        planned.workload.buffers[index].bytes =
            stored_elements(buffer.shape, layout) * traits(buffer.type).bytes;
    }
    return planned;
}

std::optional<ErrorStatistics> error_in(const Case& trial, const Subject& subject, std::size_t buffer) {
    Device& device = subject.bench.device;
    const BufferPlan& output = trial.buffers[buffer];
    try {
        device.use(subject.meter.data().setup(trial, false));
        Device::Loaded(device, *subject.program).run({});
        return measure_error(from_storage(device.read(buffer), output.type, output.shape, output.layout),
                             *subject.meter.judge_of(buffer).truth);
    } catch (const VariantFailure&) {
        return std::nullopt;
    }
}

Diagnosis layout_diagnosis(const Case& trial, const std::vector<std::size_t>& flipped, double before,
                           double after) {
    std::vector<std::string> orders;
    std::vector<std::string> edits;
    for (const std::size_t index : flipped) {
        const BufferPlan& buffer = trial.buffers[index];
        orders.push_back(
            fmt::format("'{}' {}-major", buffer.name.value, buffer.layout.column_major ? "column" : "row"));
        edits.push_back(fmt::format("layout = \"{}\" on '{}'", buffer.layout.column_major ? "col" : "row",
                                    buffer.name.value));
    }
    return {cause::layout,
            fmt::format("with {}, which is to say transposed, rel_l2_err falls from {:.3g} to {:.3g}",
                        fmt::join(orders, ", "), before, after),
            fmt::format("If the kernel means that, set {}; if not, exchange its row and column indices.",
                        fmt::join(edits, ", "))};
}

}  // namespace

Findings vary_layouts(const Subject& subject, const std::string& output) {
    const Case& planned = subject.planned;
    const std::size_t buffer =
        std::ranges::find_if(planned.buffers,
                             [&](const BufferPlan& plan) { return plan.name.value == output; }) -
        planned.buffers.begin();
    const double before =
        std::ranges::find(subject.rows, output, &Row::output)->error->rel_l2_err.value_or(HUGE_VAL);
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
        const auto error = trial ? error_in(*trial, subject, buffer) : std::nullopt;
        if (!error || is_gross(*error, planned.buffers[buffer].type) ||
            !(error->rel_l2_err.value_or(HUGE_VAL) < before / 10))
            continue;
        const BufferPlan& matrix = planned.buffers[flipped.front()];
        findings.emplace(output, layout_diagnosis(*trial, flipped, before, *error->rel_l2_err))
            ->second.position = line_using(subject, matrix.name.value, !is_input(matrix.role));
        break;
    }
    if (!subsets.empty()) subject.bench.device.use(subject.meter.data().setup(planned, false));
    return findings;
}

}  // namespace flagsweep

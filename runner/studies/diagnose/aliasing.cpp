#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "metrics/error.hpp"
#include "studies/diagnose/experiments.hpp"

// The compiler moves loads above stores that `__restrict__` says are elsewhere. Nothing in the program that
// it makes shows the fault, so it takes a second build.
namespace flagsweep {
namespace {

/// One that a single launch gets through two pointers, and may write.
std::optional<std::size_t> aliased_buffer(const Case& planned) {
    for (const Launch& launch : planned.workload.launches) {
        std::set<std::size_t> passed;
        for (const Parameter& parameter : launch.parameters)
            for (const Relocation& pointer : parameter.pointers)
                if (!passed.insert(pointer.buffer).second && planned.buffers[pointer.buffer].role != Role::in)
                    return pointer.buffer;
    }
    return std::nullopt;
}

Variant without_restrict(Variant variant) {
    variant.options.insert(variant.options.end(),
                           {"--define-macro=__restrict__=", "--define-macro=__restrict="});
    return variant;
}

}  // namespace

Findings vary_aliasing(const DiagnosisContext& context) {
    const Case& planned = context.planned();
    const auto aliased = aliased_buffer(planned);
    if (!aliased || planned.kernel->files.front().compiler == Compiler::ptx ||
        std::ranges::any_of(context.rows, [](const Row& row) { return row.deterministic == false; }))
        return {};
    const Variant plain = without_restrict(*context.variant);
    const auto outputs_of = [&](const Program& program) {
        Device::Loaded(context.runner.device(), program).run({});
        std::vector<std::shared_ptr<const Array>> outputs;
        for (const std::size_t output : planned.outputs_of())
            outputs.push_back(context.runner.read_output(output));
        return outputs;
    };
    Findings findings;
    try {
        const Program program = context.runner.session().build(planned, plain);
        if (code_id(program) == code_id(*context.program)) return {};
        const auto as_given = outputs_of(*context.program);
        const auto as_written = outputs_of(program);
        SecondOpinion opinion(context.runner.session(), context.runner.device(), planned, plain, 0);
        const std::string& buffer = planned.buffers[*aliased].name;
        for (const std::size_t index : planned.outputs_of()) {
            const Output& output = planned.outputs[index];
            const Difference apart = measure_difference(*as_given[index], *as_written[index]);
            // The two builds may fuse other products.
            if (!apart.witness || !is_gross({.rel_l2_err = apart.rel_l2_err,
                                             .nonfinite_mismatches = apart.nonfinite_mismatches},
                                            output.type))
                continue;
            findings.emplace(
                output.name,
                diagnosis_of(
                    cause::restrict_alias,
                    fmt::format("the kernel gets '{}' through two pointers, and {} of the {} elements of "
                                "'{}' change if it is built without __restrict__: element {} is {}, and "
                                "should be {}",
                                buffer, apart.count, element_count(output.shape), output.name,
                                apart.witness->index, apart.witness->value, apart.witness->reference),
                    opinion.line_using(buffer, BufferUse::read_back)));
        }
    } catch (const VariantFailure&) {
        // Another program failed, which says nothing of this one.
    }
    return findings;
}

}  // namespace flagsweep

#include <fmt/format.h>

#include <algorithm>

#include "blame/account.hpp"
#include "cli/commands.hpp"
#include "model/text.hpp"
#include "plan/memory.hpp"
#include "plan/plan.hpp"
#include "plan/variants.hpp"
#include "process/parallel.hpp"
#include "report/files.hpp"

namespace flagsweep {
namespace {

/// From a label, or from options as typed for nvcc. It need not be one of the config's variants.
Variant variant_to_blame(const Config& config, const KernelPlan& plan, const std::string& wanted) {
    std::vector<std::string> labels;
    for (const Variant& variant : plan.variants) {
        if (variant.label == wanted) return variant;
        labels.push_back(variant.label);
    }
    const KernelConfig& kernel = *std::ranges::find(config.kernels, plan.name.value,
                                                    [](const KernelConfig& each) { return each.name.value; });
    std::vector<std::string> dropped;
    try {
        Variant variant = variant_of(kernel, {wanted}, dropped);
        if (std::ranges::count(labels, variant.label) == 0)
            remark(fmt::format("note: '{}' is not among the config's variants, and is built as typed",
                               variant.label));
        return variant;
    } catch (const InputError& error) {
        const std::string hint = spelling_hint(wanted, labels);
        throw InputError(fmt::format("--variant '{}' is no variant of kernel '{}'{}", wanted, plan.name.value,
                                     hint.empty() ? ": " + error.cause() : hint));
    }
}

std::vector<const Case*> cases_to_blame(const Plan& plan, const CommandLine& line) {
    std::vector<const Case*> cases;
    for (const Case& planned : plan.cases)
        if (is_selected(planned, line.kernels)) cases.push_back(&planned);
    if (cases.empty()) throw InputError("the config leaves no case to run");
    const KernelPlan& kernel = *cases.front()->kernel;
    if (cases.back()->kernel->name.value != kernel.name.value)
        throw InputError("blame takes one kernel at a time; choose it with --kernel");
    if (!kernel.source || kernel.source->compiler == Compiler::ptx)
        throw InputError(
            kernel.name.position,
            fmt::format("kernel '{}' has no CUDA source, so it has no lines to blame", kernel.name.value));
    return cases;
}

/// Blame needs no run, so a folder without one that can be read is no error.
void refresh_page(const std::filesystem::path& folder) {
    if (!std::filesystem::exists(journal_path(folder))) return;
    try {
        rewrite_page(folder);
        show(fmt::format("The run's report is {}\n", page_path(folder).string()));
    } catch (const InputError& error) {
        remark("note: the report is left as it was: " + error.cause());
    }
}

}  // namespace

ExitStatus blame_command(const CommandLine& line) {
    const Config config = config_from(line);
    const Plan plan = make_plan(config, line.kernels);
    const std::vector<const Case*> cases = cases_to_blame(plan, line);
    const Variant variant = variant_to_blame(config, *cases.front()->kernel, line.variant);
    if (variant.label == cases.front()->kernel->variants.front().label)
        throw InputError(
            fmt::format("'{}' is the baseline; name the variant to compare with it", variant.label));
    const std::filesystem::path table = output_folder(line) / "blame.csv";
    std::filesystem::create_directories(table.parent_path());
    // With no lines: a table that cannot be read or written must not come to light after the search.
    store_blame({.verdict = Blame::Verdict::failed}, table, config.text, line.report.dialect);

    Device device(choose_backend(line), config.run.timeout_s);
    for (const Case* planned : cases)
        require_memory(*planned, host_memory_bytes(), device.info().memory_bytes);
    CompilePool pool(thread_count(), config.run.timeout_s);
    Builds builds(pool, device.info());
    SharedCompilations compilations(pool);
    HostStore store{config.seed, config.run, pool};
    Workbench bench{config.run, {}, device, pool, builds, store};
    // A search that took noise for a flag's effect would blame a line at random.
    bench.settings.determinism_runs = std::max(config.run.determinism_runs, RunSettings{}.determinism_runs);
    ExitStatus status = all_well;
    std::unique_ptr<CaseData> held;  // so that neighbouring cases share their inputs
    for (const Case* planned : cases) {
        held = std::make_unique<CaseData>(store, *planned);
        const Blame blame = blame_case(*planned, variant, bench, compilations);
        show(describe_blame(blame) + "\n");
        store_blame(blame, table, config.text, line.report.dialect);
        if (blame.verdict == Blame::Verdict::unexplained || blame.verdict == Blame::Verdict::failed)
            status = rows_failed;
    }
    show(fmt::format("The table is {}\n", table.string()));
    refresh_page(output_folder(line));
    return status;
}

}  // namespace flagsweep

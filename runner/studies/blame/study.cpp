#include "studies/blame/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/toml/plan/choice.hpp"
#include "studies/blame/account.hpp"

namespace flagsweep {
namespace {

std::vector<const Case*> cases_to_blame(const Plan& plan, const std::vector<std::string>& kernels) {
    std::vector<const Case*> cases = chosen_cases(plan, kernels);
    const Sources& kernel = *cases.front()->kernel;
    if (cases.back()->kernel->name != kernel.name)
        throw InputError("blame takes one kernel at a time; choose it with --kernel");
    if (kernel.files.empty() ||
        (kernel.files.front().compiler == Compiler::ptx && kernel.framework < Framework::numba))
        throw InputError(
            kernel.named_at,
            fmt::format("kernel '{}' has no CUDA source, so it has no lines to blame", kernel.name));
    return cases;
}

}  // namespace

BlameStudy::BlameStudy(const Config& config, const std::vector<std::string>& kernels,
                       const std::string& variant)
    : config_(config),
      plan_(make_plan(config, kernels)),
      cases_(cases_to_blame(plan_, kernels)),
      variant_(chosen_variant(config, *cases_.front()->kernel, variant)) {
    if (variant_.label == cases_.front()->baseline().label)
        throw InputError(
            fmt::format("'{}' is the baseline; name the variant to compare with it", variant_.label));
}

bool BlameStudy::is_among_variants() const {
    return std::ranges::count(cases_.front()->kernel->variants, variant_.label, &Variant::label) > 0;
}

bool BlameStudy::run(const std::string& backend, const std::filesystem::path& table, CsvDialect dialect,
                     const std::function<void(const std::string&)>& show) const {
    std::filesystem::create_directories(table.parent_path());
    // With no lines: a table that cannot be read or written must not come to light after the search.
    store_blame({.verdict = Blame::Verdict::failed}, table, config_.text, dialect);
    SessionOptions options{backend, config_.run};
    // A search that took noise for a flag's effect would blame a line at random.
    options.settings.determinism_runs =
        std::max(config_.run.determinism_runs, RunSettings{}.determinism_runs);
    Session session(options);
    for (const Case* planned : cases_) session.require_room_for(*planned);
    bool all_answered = true;
    std::unique_ptr<CaseData> held;  // so that neighbouring cases share their inputs
    for (const Case* planned : cases_) {
        held = std::make_unique<CaseData>(session.store(), *planned);
        const Blame blame = blame_case(*planned, variant_, session);
        show(describe_blame(blame) + "\n");
        store_blame(blame, table, config_.text, dialect);
        all_answered &=
            blame.verdict != Blame::Verdict::unexplained && blame.verdict != Blame::Verdict::failed;
    }
    return all_answered;
}

}  // namespace flagsweep

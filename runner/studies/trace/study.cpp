#include "studies/trace/study.hpp"

#include <fmt/chrono.h>

#include "cases/toml/plan/choice.hpp"
#include "results/report/files.hpp"
#include "studies/trace/heat_listing.hpp"
#include "studies/trace/table.hpp"

namespace flagsweep {

TraceStudy::TraceStudy(const Config& config, const std::vector<std::string>& kernels,
                       const std::string& variant)
    : config_(config), plan_(make_plan(config, kernels)) {
    for (const Case* planned : chosen_cases(plan_, kernels))
        if (!planned->kernel->files.empty())
            cases_.emplace_back(planned, variant.empty() ? planned->baseline()
                                                         : chosen_variant(config, *planned->kernel, variant));
    if (cases_.empty()) throw InputError("only a kernel with a 'source' can be traced");
}

bool TraceStudy::run(const std::filesystem::path& table, CsvDialect dialect,
                     const std::function<void(const std::string&)>& show) const {
    std::filesystem::create_directories(table.parent_path());
    // With no lines: a table that cannot be read or written must not come to light after the work.
    store_trace({.failure = "not yet traced"}, table, config_.text, dialect);
    Session session({"emulator", config_.run});
    for (const auto& [planned, variant] : cases_) session.require_room_for(*planned);
    const RunRecord about{.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                          .config_path = config_.path,
                          .config_text = config_.text,
                          .settings = config_.settings,
                          .environment = {{"device", session.device_info().name}}};
    bool all_traced = true;
    for (const auto& [planned, variant] : cases_) {
        const TracedCase traced = trace_lines(session, *planned, variant);
        show(heat_listing(traced));
        store_trace(traced, table, config_.text, dialect);
        all_traced &= traced.failure.empty();
    }
    if (write_page_without_run(table.parent_path(), about))
        show("The report is " + page_path(table.parent_path()).string() + '\n');
    return all_traced;
}

}  // namespace flagsweep

#include "studies/sweep/replay.hpp"

#include <algorithm>

#include "results/analysis/analysis.hpp"
#include "studies/sweep/case_rows.hpp"

namespace flagsweep {

ReplayCheck check_replay(Session& session, const Case& planned) {
    session.require_room_for(planned);
    BugSearches searches(session);
    CaseRows maker(session, session.devices().front(), planned, {}, searches);
    maker.start(planned.baseline());
    const std::vector<Row> baseline = maker.take().rows;
    if (baseline.front().failed())
        return {false, {{Topic::fails, "The replay fails: " + baseline.front().message}}};
    if (planned.outputs_of(recorded_library).empty()) return {};
    const std::vector<Row> recorded = maker.of_library(std::string(recorded_library)).rows;
    Rows rows;
    for (const std::vector<Row>* own : {&baseline, &recorded})
        std::ranges::transform(*own, std::back_inserter(rows), [](const Row& row) { return &row; });
    ReplayCheck check{std::ranges::none_of(recorded, &Row::differs)};
    const Analysis analysis = analyse(rows);
    std::ranges::copy_if(analysis.answer.kernels.front().statements, std::back_inserter(check.doubts),
                         [](const Statement& statement) { return statement.topic <= Topic::doubt; });
    return check;
}

}  // namespace flagsweep

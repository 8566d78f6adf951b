#include "analysis/analysis.hpp"

#include <algorithm>
#include <set>

namespace flagsweep {
namespace {

std::vector<RowDiagnosis> diagnoses_in(const Rows& rows) {
    std::set<std::array<std::string_view, 3>> seen;
    std::vector<RowDiagnosis> found;
    for (const Row* row : rows) {
        for (const Diagnosis& diagnosis : row->diagnoses) {
            if (seen.insert({row->case_name, row->output, diagnosis.cause}).second)
                found.push_back({row, &diagnosis});
        }
    }
    std::stable_partition(found.begin(), found.end(),
                          [](const RowDiagnosis& item) { return item.diagnosis->is_bug(); });
    return found;
}

std::vector<Attribution> worst_changes(const std::vector<Attribution>& attributions) {
    std::vector<const Attribution*> changing;
    std::set<std::pair<std::string_view, std::string_view>> explained;
    for (const Attribution& item : attributions) {
        if (item.verdict != Verdict::changes_result) continue;
        changing.push_back(&item);
        if (item.flag != whole_fast_math) explained.emplace(item.to->case_name, item.to->output);
    }
    std::ranges::stable_sort(changing, std::greater<>(), [](const Attribution* item) {
        return std::tuple(item->to->status != Status::ok && item->from->status == Status::ok,
                          item->error_ratio.value_or(1), item->diff_max_ulp.value_or(0));
    });
    std::set<std::array<std::string_view, 3>> said;
    std::vector<Attribution> worst;
    for (const Attribution* item : changing) {
        const Row& row = *item->to;
        if (item->flag == whole_fast_math && explained.contains({row.case_name, row.output})) continue;
        if (said.insert({row.kernel, row.output, item->flag}).second) worst.push_back(*item);
    }
    return worst;
}

}  // namespace

Analysis analyse(Rows rows) {
    Analysis analysis{.rows = std::move(rows)};
    analysis.outputs = rows_by_output(analysis.rows);
    analysis.attributions = attribute(analysis.outputs);
    analysis.changes = worst_changes(analysis.attributions);
    analysis.distinct_results = distinct_results(analysis.outputs);
    analysis.diagnoses = diagnoses_in(analysis.rows);
    analysis.summaries = summarise(analysis.outputs);
    analysis.choices = fastest_within_tolerance(analysis.summaries);
    return analysis;
}

}  // namespace flagsweep

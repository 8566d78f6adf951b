#include "results/analysis/analysis.hpp"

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

}  // namespace

Analysis analyse(Rows rows, Searches searches) {
    Analysis analysis{.rows = std::move(rows), .searches = std::move(searches)};
    analysis.outputs = rows_by_output(analysis.rows);
    analysis.attributions = attribute(analysis.outputs);
    analysis.distinct_results = distinct_results(analysis.outputs);
    analysis.diagnoses = diagnoses_in(analysis.rows);
    analysis.summaries = summarise(analysis.outputs);
    analysis.choices = fastest_safe(analysis.summaries);
    analysis.findings = findings_of(analysis.outputs, analysis.attributions);
    analysis.answer = answer_of(analysis);
    return analysis;
}

}  // namespace flagsweep

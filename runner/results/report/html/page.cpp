#include "results/report/html/page.hpp"

#include "results/report/analysis_sheets.hpp"
#include "results/report/html/answer.hpp"
#include "results/report/html/blamed_lines.hpp"
#include "results/report/html/marks.hpp"
#include "results/report/html/page_frame.hpp"
#include "results/report/html/page_json.hpp"
#include "results/report/html/searched_inputs.hpp"
#include "results/report/html/traced_lines.hpp"
#include "results/report/result_sheets.hpp"

namespace flagsweep::html {

std::string render_page(const Results& results, const Analysis& analysis,
                        const std::filesystem::path& folder) {
    std::vector<Sheet> sheets{results_sheet(analysis.rows), summary_sheet(analysis),
                              attribution_sheet(analysis), distinct_results_sheet(analysis),
                              diagnoses_sheet(analysis)};
    for (Sheet& sheet : mark_sheets(analysis)) sheets.push_back(std::move(sheet));
    for (Sheet& sheet : answer_sheets(results, analysis)) sheets.push_back(std::move(sheet));
    for (Sheet& sheet : blame_sheets(results.run.value(), analysis, folder))
        sheets.push_back(std::move(sheet));
    for (Sheet& sheet : search_sheets(results.run.value(), analysis, folder))
        sheets.push_back(std::move(sheet));
    for (Sheet& sheet : trace_sheets(results.run.value(), folder)) sheets.push_back(std::move(sheet));
    std::string page = page_before_sheets;
    append_json(page, sheets);
    page += page_after_sheets;
    return page;
}

}  // namespace flagsweep::html

#include <fmt/core.h>

#include <set>

#include "base/files.hpp"
#include "results/report/analysis_sheets.hpp"
#include "results/report/compare/comparison_report.hpp"
#include "results/report/result_sheets.hpp"
#include "results/report/search_table.hpp"
#include "studies/trace/table.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

/// Checks the tables of columns in a page. A column that means the same in several is listed once.
class ColumnTables {
public:
    explicit ColumnTables(const char* page) : text_(read_file(project_path(page))) {}

    void expect_table_of(const Sheet& sheet) {
        std::string table = "| Column | Meaning |\n|---|---|\n";
        for (const Heading& heading : sheet.columns) {
            EXPECT_TRUE(heading.meaning.ends_with('.')) << heading.key;
            const std::string line = fmt::format("| `{}` | {} |\n", heading.key, heading.meaning);
            if (listed_.insert(line).second) table += line;
        }
        const std::size_t section = text_.find(fmt::format("## Columns of `{}.csv`", sheet.name));
        const std::size_t start = std::min(text_.find("| Column", section), text_.size());
        const std::string found =
            (text_ + '\n').substr(start, (text_ + '\n').find("\n\n", start) + 1 - start);
        EXPECT_TRUE(found == table) << "the table of " << sheet.name << ".csv should read\n" << table;
    }

private:
    std::string text_;
    std::set<std::string> listed_;
};

TEST(Manual, GivesEachColumnItsMeaning) {
    const Row row{
        .axes = {{"param.n", ""}, {"define.UNROLL", ""}, {"init.A", ""}, {"flag.maxrregcount", ""}}};
    const Analysis analysis{.rows = {&row}};
    ColumnTables page("docs/output.md");
    for (const Sheet& sheet :
         {results_sheet(analysis.rows), summary_sheet(analysis), attribution_sheet(analysis),
          distinct_results_sheet(analysis), diagnoses_sheet(analysis)})
        page.expect_table_of(sheet);
    ColumnTables("docs/long-runs.md").expect_table_of(comparison_sheet({}));
    ColumnTables("docs/tracing.md").expect_table_of({.name = "trace", .columns = trace_headings()});
    ColumnTables("docs/search.md").expect_table_of(search_sheet({}));
}

}  // namespace
}  // namespace flagsweep::test

#include "report/files.hpp"

#include "model/files.hpp"
#include "report/analysis_sheets.hpp"
#include "report/csv.hpp"
#include "report/result_sheets.hpp"

namespace flagsweep {

void write_tables(const Results& results, const std::filesystem::path& folder, const std::string& metric) {
    const auto write = [&](const char* name, const Sheet& sheet) {
        replace_file(folder / name, render_csv(sheet));
    };
    const Rows rows = results.rows();
    write("results.csv", results_sheet(rows));
    write("error_matrix.csv", error_matrix(rows, metric));
    write("throughput_matrix.csv", throughput_matrix(rows));
    write("attribution.csv", attribution_sheet(attribute(rows)));
    write("summary.csv", summary_sheet(summarise(rows)));
    write("distinct_results.csv", distinct_results_sheet(distinct_results(rows)));
    write("diagnoses.csv", diagnoses_sheet(diagnoses_in(rows)));
}

}  // namespace flagsweep

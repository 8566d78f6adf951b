#include "report/files.hpp"

#include "model/files.hpp"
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
}

}  // namespace flagsweep

#pragma once

#include <sstream>

#include "base/files.hpp"
#include "results/journal/journal.hpp"

namespace flagsweep::test {

/// The journal's whole `rows` records, in their order.
inline std::vector<RowsRecord> stored_rows(const std::filesystem::path& folder) {
    std::vector<RowsRecord> records;
    if (!std::filesystem::exists(journal_path(folder))) return records;
    std::istringstream lines(read_file(journal_path(folder)));
    for (std::string line; std::getline(lines, line);) {
        const auto record = decode_record(line, {});
        if (record && std::holds_alternative<RowsRecord>(*record))
            records.push_back(std::get<RowsRecord>(*record));
    }
    return records;
}

/// Every table that holds no time, end to end.
inline std::string all_tables(const std::filesystem::path& folder) {
    std::string text;
    for (const char* name :
         {"results.csv", "attribution.csv", "diagnoses.csv", "summary.csv", "error_matrix.csv"})
        text += read_file(folder / name);
    return text;
}

}  // namespace flagsweep::test

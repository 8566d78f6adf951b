#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/csv/scanner.hpp"
#include "results/report/table.hpp"

namespace flagsweep {

/// A number as a file spells it.
struct WrittenNumber {
    double value = 0;
    double last_place = 0;  // 0.01 for "2.50"
    int digits = 0;         // significant ones
};

/// One of the output folder's CSV files, as it was written or as a spreadsheet saved it again: with commas,
/// semicolons or tabs, in UTF-8 or UTF-16, with either decimal mark, and with columns in any order.
/// Everything here throws InputError, with the line and column at fault.
class SavedTable : CsvSink {
public:
    /// The headings are the first line that has all of `required`. The cells of `number_columns` show which
    /// decimal mark the file has.
    SavedTable(std::filesystem::path path, const std::vector<std::string>& required,
               const std::vector<std::string>& number_columns);

    /// The lines below the headings, but for those with none of the required cells, such as totals.
    std::size_t rows() const { return rows_.size(); }
    std::optional<std::size_t> column(std::string_view key) const;

    /// Without the apostrophe that guards it.
    std::string_view text(std::size_t row, std::size_t column) const;
    /// These give nothing for an empty cell.
    std::optional<WrittenNumber> number(std::size_t row, std::size_t column) const;
    std::optional<bool> truth(std::size_t row, std::size_t column) const;

    int line_of(std::size_t row) const { return rows_[row].number; }
    /// "results.csv:3:14: error: status is 'fine', <cause>"
    InputError error_at(std::size_t row, std::size_t column, std::string_view cause) const;

private:
    struct Line {
        int number = 0;
        std::size_t first_cell = 0;
        std::size_t cells = 0;
    };

    void cell(std::string_view text) override;
    void end_row() override;
    void split(std::string_view content);
    bool take_headings(const std::vector<std::string>& required);
    void keep_data_rows(const std::vector<std::string>& required);
    void find_decimal_mark(const std::vector<std::string>& number_columns);
    std::string_view cell_in(const Line& saved, std::size_t column) const;

    std::filesystem::path path_;
    char separator_ = ',';
    std::optional<char> decimal_mark_;  // unknown where the numbers show neither, or both
    std::vector<std::string> headings_;
    std::vector<Line> rows_;
    std::string cells_;
    std::vector<std::size_t> cell_starts_;  // and the end of the last
};

/// A saved table's lines with the given columns, each read as its kind. A column that it lacks is empty.
std::vector<std::vector<Cell>> read_saved_cells(const std::filesystem::path& path,
                                                const std::vector<Heading>& columns,
                                                const std::vector<std::string>& required);

/// Text as SavedTable gives it back, whether or not a spreadsheet kept its guard.
std::string_view unguarded(std::string_view text);

}  // namespace flagsweep

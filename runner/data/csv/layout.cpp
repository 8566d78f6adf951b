#include "data/csv/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <regex>

#include "data/csv/cell.hpp"
#include "data/csv/decimal_mark.hpp"
#include "data/csv/sample.hpp"
#include "data/csv/scanner.hpp"
#include "data/shape_fit.hpp"

namespace flagsweep {
namespace {

using CellKind = SampleCell::Kind;

/// Whether the cells from `first` on are 0, 1, 2...: the names that pandas gives to unnamed columns.
bool numbers_the_columns(const SampleRow& row, std::size_t first) {
    for (std::size_t k = first; k < row.cells.size(); ++k)
        if (row.cells[k].text != std::to_string(k - first)) return false;
    return row.cells.size() > first;
}

bool heading_is(const SampleRow* header, std::initializer_list<std::string_view> names) {
    if (header == nullptr) return false;
    std::string heading = header->cells.front().text;
    for (char& c : heading) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return std::find(names.begin(), names.end(), heading) != names.end();
}

bool is_whole_number(const SampleCell& cell) {
    return !cell.text.empty() && cell.text.find_first_not_of("-0123456789") == std::string::npos;
}

/// "ERR", or a number with a remark such as "about 1.5": no name for a column, nor a unit.
bool stands_for_a_number(const SampleCell& cell) {
    static const std::regex pattern(
        R"((err|error|fail|failed|invalid|overflow|nil|tbd)|(.*[ ~<>=])?-?\d+[.,]\d+( .*)?)",
        std::regex::icase);
    return cell.text.size() < 100 && std::regex_match(cell.text, pattern);
}

/// Finds the table in a sample: where it starts, and whether its first row and column are data.
class TableFinder {
public:
    TableFinder(const DataFile& file, CsvSample sample) : file_(file), sample_(std::move(sample)) {
        remove_margin();
        if (sample_.width == 0 && !rows().empty()) sample_.width = rows().back().cells.size();
        const auto named = std::count_if(rows().begin(), rows().end(), [&](const SampleRow& row) {
            return is_full_data_row(row) && row.cells.front().kind == CellKind::label;
        });
        has_row_names_ =
            static_cast<std::size_t>(named) * 2 > sample_.rows_of_width && rows().size() > 1 &&
            (named > 1 || !rows().front().has_number() || numbers_the_columns(rows().front(), 1));
        first_ = find_first_row();
    }

    const CsvSample& sample() const { return sample_; }
    std::size_t first_line() const { return first_ < rows().size() ? rows()[first_].line : 1; }

    /// The row above the table, if it has a heading for each column.
    const SampleRow* header() const {
        if (first_ == 0 || first_ == rows().size()) return nullptr;
        const SampleRow& above = rows()[first_ - 1];
        const bool spans =
            above.cells.size() >= sample_.width && above.cells.size() <= rows()[first_].cells_written;
        return spans ? &above : nullptr;
    }

    std::vector<CsvLayout> layouts() const {
        if (first_ == rows().size()) return {{.separator = sample_.separator}};  // whose reading names a cell
        std::vector<CsvLayout> found;
        add_layouts_from(first_, found);
        if (may_be_numbered_header()) {
            if (file_.shape)
                add_layouts_from(first_ + 1, found);
            else if (sample_.width > 1 || fractions_below() > 0)
                throw doubt(
                    "starts a row that counts from 0, as pandas heads unnamed columns: it could be a "
                    "header or data");
        } else if (may_be_header_of_numbers()) {
            if (!file_.shape)
                throw doubt(
                    "starts a row of evenly spaced whole numbers above fractions: it could be a header or "
                    "data");
            add_layouts_from(first_ + 1, found);
        }
        if (!file_.shape) refuse_spoiled_first_row();
        return found;
    }

    InputError doubt(std::string_view cause) const {
        return cell_error(file_.path, first_line(), margin_ + 1,
                          fmt::format("{}; give the buffer a 'shape' to say which", cause));
    }

private:
    const std::vector<SampleRow>& rows() const { return sample_.rows; }

    bool is_full_data_row(const SampleRow& row) const {
        return row.looks_like_data() && row.cells.size() == sample_.width;
    }

    /// A spreadsheet's table need not start in column A.
    void remove_margin() {
        const auto blanks = [](const SampleRow& row) -> std::size_t {
            return std::find_if(row.cells.begin(), row.cells.end(),
                                [](const auto& cell) { return !cell.text.empty(); }) -
                   row.cells.begin();
        };
        if (sample_.rows_of_width < 2) return;
        margin_ = CsvSample::max_width;
        for (const SampleRow& row : rows())
            if (row.has_number() || row.cells.size() >= sample_.width)
                margin_ = std::min(margin_, blanks(row));
        sample_.width -= margin_;
        for (SampleRow& row : sample_.rows) {
            const std::size_t removed = std::min(margin_, blanks(row));
            row.cells.erase(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(removed));
            row.cells_written -= removed;
        }
    }

    bool counts_rows_from(std::size_t first) const {
        if (first + 2 > rows().size() || sample_.width < 2) return false;
        const std::size_t start = rows()[first].cells.front().text == "1" ? 1 : 0;
        for (std::size_t k = first; k < rows().size(); ++k)
            if (rows()[k].cells.front().text != std::to_string(k - first + start)) return false;
        return true;
    }

    /// Headings that are numbers, after a corner that is not: ",0,1,2".
    bool is_cornered_header(std::size_t k) const {
        const SampleRow& row = rows()[k];
        const CellKind corner = row.cells.front().kind;
        if (k + 1 == rows().size()) return false;
        // Between blanks, an empty corner leaves no cell.
        if (sample_.separator == ' ' && row.cells.size() + 1 == sample_.width)
            return numbers_the_columns(row, 0) && (has_row_names_ || counts_rows_from(k + 1));
        if (row.cells.size() != sample_.width) return false;
        if (corner == CellKind::empty)
            return numbers_the_columns(row, 1) || has_row_names_ || counts_rows_from(k + 1);
        return corner == CellKind::label && numbers_the_columns(row, 1) && !has_row_names_;
    }

    bool is_above_table(std::size_t k) const {
        const SampleRow& row = rows()[k];
        if (is_cornered_header(k)) return true;
        if (has_row_names_ && is_full_data_row(row)) return false;
        const auto first = std::find_if(row.cells.begin(), row.cells.end(),
                                        [](const auto& cell) { return !cell.text.empty(); });
        const bool has_words = std::any_of(first, row.cells.end(),
                                           [](const auto& cell) { return cell.kind == CellKind::label; });
        const bool gives_units = k > 0 && row.cells.size() > 1 && first->text == "-";  // under the headings
        return first->kind == CellKind::label || ((has_words || gives_units) && !row.has_number());
    }

    std::size_t find_first_row() const {
        std::size_t first = 0;
        while (first < rows().size() && is_above_table(first) &&
               (first == 0 || !is_cornered_header(first - 1)))
            ++first;
        // A full row with numbers in it, right above the table, is data with a slip: reading it says so.
        while (first > 0 && rows()[first - 1].has_number() &&
               rows()[first - 1].cells.size() == sample_.width && !is_cornered_header(first - 1) &&
               (first == rows().size() || rows()[first - 1].line + 1 == rows()[first].line))
            --first;
        return first;
    }

    /// How many rows below the first start with a number written as no integer is.
    std::size_t fractions_below() const {
        std::size_t count = 0;
        for (std::size_t k = first_ + 1; k < rows().size(); ++k)
            if (!is_whole_number(rows()[k].cells.front())) ++count;
        return count;
    }

    /// A first row of 0, 1, 2..., unless the next counts on. In a single column pandas writes either every
    /// number as an integer or none.
    bool may_be_numbered_header() const {
        if (header() != nullptr && (sample_.width > 1 || !file_.shape)) return false;
        if (first_ + 1 == rows().size() || !numbers_the_columns(rows()[first_], has_row_names_ ? 1 : 0))
            return false;
        if (rows()[first_ + 1].cells.front().text == std::to_string(sample_.width)) return false;
        return sample_.width > 1 || fractions_below() == 0 || fractions_below() == rows().size() - first_ - 1;
    }

    /// "1,2,3" or "2019,2020" above rows that are mostly fractions.
    bool may_be_header_of_numbers() const {
        const auto top = std::span(rows()[first_].cells).subspan(has_row_names_ ? 1 : 0);
        if (header() != nullptr || top.size() < 2 || !std::ranges::all_of(top, is_whole_number)) return false;
        const auto step = [&](std::size_t k) {
            return std::strtod(top[k].text.c_str(), nullptr) - std::strtod(top[k - 1].text.c_str(), nullptr);
        };
        for (std::size_t k = 1; k < top.size(); ++k)
            if (step(k) <= 0 || step(k) != (top.size() == 2 ? 1 : step(1))) return false;
        std::ptrdiff_t fractions_less_whole = 0;
        for (const SampleRow& row : std::span(rows()).subspan(first_ + 1))
            fractions_less_whole +=
                std::ssize(row.cells) - 2 * std::ranges::count_if(row.cells, is_whole_number);
        return fractions_less_whole > 0;
    }

    /// Under the headings may come units, or the first row of data with words in place of its numbers.
    void refuse_spoiled_first_row() const {
        if (first_ < 2 || header() == nullptr) return;
        const SampleRow& above = rows()[first_ - 2];
        if (above.cells.size() == header()->cells.size() && above.line + 1 == header()->line &&
            std::ranges::all_of(header()->cells, stands_for_a_number))
            throw cell_error(
                file_.path, header()->line, margin_ + 1,
                fmt::format("holds {}, which could be a heading or a spoiled number; mend it, or give "
                            "the buffer a 'shape' to say which",
                            quoted_cell(header()->cells.front().text)));
    }

    std::vector<FirstColumn> first_column_readings(std::size_t first) const {
        if (has_row_names_ || (sample_.width > 1 && heading_is(header(), {"", "index", "unnamed: 0"})))
            return {FirstColumn::names};
        if (!counts_rows_from(first)) return {FirstColumn::numbers};
        const bool is_named_so = heading_is(header(), {"i", "id", "idx", "row", "no", "no.", "nr", "nr."});
        if (is_named_so) return {FirstColumn::counter, FirstColumn::numbers};
        if (!file_.shape) throw doubt("starts a column that counts the rows: it could be an index or data");
        return {FirstColumn::numbers, FirstColumn::counter};
    }

    /// Counts an empty last cell as a column where another row or the header fills it.
    std::size_t table_width() const {
        std::size_t width = header() == nullptr ? sample_.width : header()->cells.size();
        for (std::size_t k = first_; k < rows().size(); ++k)
            if (rows()[k].cells.size() <= rows()[first_].cells_written)
                width = std::max(width, rows()[k].cells.size());
        const bool is_known =
            width + margin_ < CsvSample::max_width &&
            (header() != nullptr || sample_.rows_of_width > 1 || rows()[first_].cells_written >= width);
        return is_known ? width : 0;
    }

    void add_layouts_from(std::size_t first, std::vector<CsvLayout>& layouts) const {
        const std::size_t line = rows()[first].line;
        for (const FirstColumn first_column : first_column_readings(first))
            layouts.push_back({sample_.separator, decimal_mark_of(sample_, line, file_.path), line, margin_,
                               first_column, table_width()});
    }

    const DataFile& file_;
    CsvSample sample_;
    std::size_t margin_ = 0;
    bool has_row_names_ = false;
    std::size_t first_ = 0;  // index of the table's first row
};

/// For a table split at blanks whose every line, like "5 234,5", is also one number with its thousands apart.
std::vector<CsvLayout> layouts_of_grouped_lines(const DataFile& file, const TableFinder& table,
                                                const TableFinder& lines) {
    std::vector<CsvLayout> layouts = table.layouts();
    const auto has_fraction = [&](const SampleRow& row) {
        return row.line >= table.first_line() &&
               row.cells.front().text.find_first_of(".,") != std::string::npos;
    };
    if (file.shape)
        std::ranges::copy(lines.layouts(), std::back_inserter(layouts));
    else if (std::ranges::any_of(lines.sample().rows, has_fraction))
        throw table.doubt(
            "starts lines that could be several numbers, or one with blanks between its thousands");
    else
        layouts.front().caution = "took the blanks to separate numbers, not thousands";
    return layouts;
}

}  // namespace

std::vector<CsvLayout> possible_layouts(const DataFile& file, const std::string& head) {
    if (head.find('\0') != std::string::npos)
        throw data_file_error(file, "is not text in UTF-8, or in UTF-16 with a byte-order mark");
    const TableFinder table(file, best_csv_sample(head));
    const bool heads_two_columns = table.header() != nullptr && table.header()->cells.size() > 1;
    if (table.sample().separator == ' ' && !heads_two_columns) {
        const TableFinder lines(file, sample_csv(head, ';'));
        const auto is_one_number = [&](const SampleRow& row) {
            return row.line < table.first_line() || (row.cells.size() == 1 && row.has_number());
        };
        if (std::ranges::all_of(lines.sample().rows, is_one_number))
            return layouts_of_grouped_lines(file, table, lines);
    }
    const DecimalCommas commas = heads_two_columns || !traits(file.type).is_float
                                     ? DecimalCommas::no
                                     : commas_are_decimal(table.sample(), table.first_line(), head);
    if (commas == DecimalCommas::no) return table.layouts();
    std::vector<CsvLayout> decimal = TableFinder(file, sample_csv(head, ';')).layouts();
    for (CsvLayout& layout : decimal) layout.decimal_mark = ',';
    if (commas == DecimalCommas::yes) return decimal;
    if (!file.shape)
        throw table.doubt("starts lines that could be two whole numbers or one with a decimal comma");
    std::vector<CsvLayout> layouts = table.layouts();
    const bool may_have_index = std::any_of(layouts.begin(), layouts.end(), [](const CsvLayout& layout) {
        return layout.first_column == FirstColumn::counter;
    });
    const std::size_t rows = table.sample().rows.size();
    if (may_have_index && element_count(*file.shape) <= rows)
        throw cell_error(
            file.path, table.first_line(), 1,
            "starts lines that could be an index and a number, or one number with a decimal comma; "
            "add a first line 'sep=,' for the former or 'sep=;' for the latter");
    layouts.insert(layouts.end(), decimal.begin(), decimal.end());
    return layouts;
}

}  // namespace flagsweep

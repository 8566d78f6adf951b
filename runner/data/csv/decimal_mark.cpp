#include "data/csv/decimal_mark.hpp"

#include <fmt/core.h>

#include <optional>

#include "data/csv/cell.hpp"
#include "data/csv/scanner.hpp"

namespace flagsweep {

char decimal_mark_of(const CsvSample& sample, std::size_t first_line, const std::filesystem::path& path) {
    std::optional<InputError> doubt;
    char doubtful_mark = 0;
    bool has_bare_integer = false;
    for (const SampleRow& row : sample.rows) {
        for (std::size_t column = 0; row.line >= first_line && column < row.cells.size(); ++column) {
            const std::string& text = row.cells[column].text;
            const auto with_point = plain_number(text, '.', sample.separator);
            const auto with_comma = plain_number(text, ',', sample.separator);
            if (with_point.has_value() != with_comma.has_value()) return with_point ? '.' : ',';
            has_bare_integer |= with_point && with_point == with_comma && column > 0;
            if (with_point == with_comma || doubt) continue;
            doubtful_mark = text[text.find_first_of(".,")];
            doubt = cell_error(
                path, row.line, column + 1,
                fmt::format("holds {}, which could be {} or {}; save the file with decimal points, "
                            "commas between cells and no thousands separators",
                            quoted_cell(text), with_point.value_or(""), with_comma.value_or("")));
        }
    }
    if (!doubt) return 0;
    // Semicolons come from locales with decimal commas, where "1.250;980" are likely both whole numbers.
    const bool is_clear =
        sample.separator == ';' ? doubtful_mark == ',' || !has_bare_integer : doubtful_mark == '.';
    if (!is_clear) throw InputError(*doubt);
    return doubtful_mark;
}

DecimalCommas commas_are_decimal(const CsvSample& sample, std::size_t first_line, const std::string& head) {
    if (sample.separator != ',' || head.starts_with("sep=")) return DecimalCommas::no;
    // Split at a separator that the lines lack, each is one cell.
    DecimalCommas verdict = DecimalCommas::no;
    for (const SampleRow& row : sample_csv(head, ';').rows) {
        if (row.line < first_line) continue;
        const std::string& text = row.cells.front().text;
        const std::size_t comma = text.find(',');
        if (comma == std::string::npos) continue;
        const bool is_grouped = text.find('.') != std::string::npos;
        if (row.cells.size() > 1 || comma == 0 || text.ends_with(',') || is_grouped ||
            !plain_number(text, ',', ','))
            return DecimalCommas::no;
        // Nobody writes the numbers -0, 05 or 25e-3.
        const std::size_t exponent = text.find_first_of("eE");
        const bool is_telling = text.starts_with("-0,") ||
                                (text[comma + 1] == '0' && comma + 2 < text.size()) ||
                                (exponent != std::string::npos && exponent > comma + 2);
        const bool is_padded = text.starts_with('0') && comma > 1;
        if (is_padded) return DecimalCommas::no;
        if (verdict != DecimalCommas::yes) verdict = is_telling ? DecimalCommas::yes : DecimalCommas::perhaps;
    }
    return verdict;
}

}  // namespace flagsweep

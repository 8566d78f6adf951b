#include "results/report/csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "results/report/cell_text.hpp"

namespace flagsweep {
namespace {

class CsvWriter {
public:
    explicit CsvWriter(CsvDialect dialect) : has_decimal_comma_(dialect == CsvDialect::decimal_comma) {}

    void add(Cell cell, ColumnKind kind) {
        if (auto* text = std::get_if<std::string>(&cell))
            add_text(well_formed(std::move(*text)), kind);
        else if (const auto* number = std::get_if<double>(&cell))
            add_number(*number);
        else if (const auto* count = std::get_if<std::int64_t>(&cell))
            csv_ += fmt::format_int(*count).c_str();
        else if (const auto* truth = std::get_if<bool>(&cell))
            csv_ += *truth ? "true" : "false";
        csv_ += has_decimal_comma_ ? ';' : ',';
    }

    /// Takes the place of the last cell's separator.
    void end_line() { csv_.back() = '\n'; }

    std::string finish() {
        if (!is_ascii(csv_)) csv_.insert(0, "\xef\xbb\xbf");
        return std::move(csv_);
    }

private:
    void add_number(double value) {
        std::array<char, 32> digits{};
        if (std::isnan(value))
            csv_ += "nan";
        else if (std::isinf(value))
            csv_ += value > 0 ? "inf" : "'-inf";
        else
            add_digits({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value)});
    }

    void add_digits(std::string_view digits) {
        csv_ += digits;
        if (has_decimal_comma_) std::replace(csv_.end() - std::ssize(digits), csv_.end(), '.', ',');
    }

    void add_text(const std::string& text, ColumnKind kind) {
        const bool may_be_value = kind == ColumnKind::digits || kind == ColumnKind::setting;
        if (may_be_value && (is_finite_number(text) || text == "true" || text == "false" || text == "inf"))
            return add_digits(text);
        // Every separator is quoted, in either dialect: a spreadsheet might start an unguarded cell there.
        const bool quoted = std::ranges::any_of(text, [](char letter) {
            return letter == ',' || letter == ';' || letter == '"' || (letter >= '\t' && letter <= '\r');
        });
        if (quoted) csv_ += '"';
        if (looks_like_formula(text) || looks_like_value(text)) csv_ += '\'';
        if (!quoted) {
            csv_ += text;
            return;
        }
        for (const char letter : text) csv_.append(letter == '"' ? 2 : 1, letter);
        csv_ += '"';
    }

    bool has_decimal_comma_;
    std::string csv_;
};

}  // namespace

std::string render_csv(const Sheet& sheet, CsvDialect dialect) {
    CsvWriter writer(dialect);
    for (const Heading& heading : sheet.columns) writer.add(heading.key, ColumnKind::name);
    writer.end_line();
    for (std::size_t row = 0; row < sheet.rows; ++row) {
        for (std::size_t column = 0; column < sheet.columns.size(); ++column)
            writer.add(sheet.cell(row, column), sheet.columns[column].kind);
        writer.end_line();
    }
    return writer.finish();
}

}  // namespace flagsweep

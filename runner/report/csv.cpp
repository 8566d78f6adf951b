#include "report/csv.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "model/text.hpp"

namespace flagsweep {
namespace {

bool is_finite_number(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error != std::errc::invalid_argument && end == text.data() + text.size() && std::isfinite(value);
}

bool looks_like_formula(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r')) return true;
    text = trim(text);
    return !text.empty() && std::string_view("=+-@").find(text.front()) != std::string_view::npos &&
           !is_finite_number(text);
}

void append_text(std::string& csv, const std::string& text) {
    // Semicolons and tabs are quoted too: some spreadsheets would start a new, unguarded cell there.
    const bool quoted = text.find_first_of(",;\t\"\r\n") != std::string::npos;
    if (quoted) csv += '"';
    if (looks_like_formula(text)) csv += '\'';
    for (const char letter : text) csv.append(letter == '"' ? 2 : 1, letter);
    if (quoted) csv += '"';
}

struct AppendCell {
    std::string& csv;

    void operator()(std::monostate /*empty*/) const {}
    void operator()(const std::string& text) const { append_text(csv, text); }
    void operator()(double value) const {
        if (std::isfinite(value))
            fmt::format_to(std::back_inserter(csv), "{}", value);
        else
            append_text(csv, std::isnan(value) ? "nan" : fmt::to_string(value));
    }
    void operator()(std::int64_t value) const { csv += std::to_string(value); }
    void operator()(bool value) const { csv += value ? "true" : "false"; }
};

}  // namespace

std::string render_csv(const Sheet& sheet) {
    std::string csv;
    for (std::size_t line = 0; line <= sheet.rows; ++line) {
        for (std::size_t column = 0; column < sheet.headers.size(); ++column) {
            if (column > 0) csv += ',';
            std::visit(AppendCell{csv},
                       line == 0 ? Cell(sheet.headers[column]) : sheet.cell(line - 1, column));
        }
        csv += '\n';
    }
    return csv;
}

}  // namespace flagsweep

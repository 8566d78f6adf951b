#include "results/report/saved_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "data/csv/cell.hpp"
#include "results/report/cell_text.hpp"

namespace flagsweep {
namespace {

/// Room for a title and the headings of any real table.
constexpr std::size_t head_bytes = std::size_t{1} << 16;

/// From digits as plain_number gives them.
WrittenNumber written_number(const std::string& plain, double scale) {
    WrittenNumber number{.value = std::strtod(plain.c_str(), nullptr) * scale};
    if (!std::isfinite(number.value)) return number;
    const std::size_t end = std::min(plain.find('e'), plain.size());
    const std::size_t point = plain.find('.');
    const double exponent = end < plain.size() ? std::strtod(&plain[end + 1], nullptr) : 0;
    const std::size_t decimals = point < end ? end - point - 1 : 0;
    number.last_place = std::pow(10.0, exponent - static_cast<double>(decimals)) * scale;
    const std::size_t first = std::min(plain.find_first_of("123456789"), end);
    number.digits = static_cast<int>(end - first) - (point > first && point < end ? 1 : 0);
    return number;
}

/// Takes a per cent sign off the cell, and gives what its number must be multiplied by.
double take_scale(std::string_view& cell) {
    if (!cell.ends_with('%')) return 1;
    cell.remove_suffix(1);
    if (constexpr std::string_view narrow_space = "\xe2\x80\xaf"; cell.ends_with(narrow_space))
        cell.remove_suffix(narrow_space.size());
    return 0.01;
}

}  // namespace

std::string_view unguarded(std::string_view text) {
    text = trim_cell(text);
    return trim_cell(text.substr(std::min(text.find_first_not_of('\''), text.size())));
}

SavedTable::SavedTable(std::filesystem::path path, const std::vector<std::string>& required,
                       const std::vector<std::string>& number_columns)
    : path_(std::move(path)) {
    has_comments = false;
    const std::string content = decode_text(read_file(path_));
    for (const char separator : {',', ';', '\t', '|'}) {
        separator_ = separator;
        try {
            split(std::string_view(content).substr(0, head_bytes));
        } catch (const InputError&) {
            rows_.pop_back();  // the head ends inside a quote, or this separator makes it seem to
        }
        if (!take_headings(required)) continue;
        split(content);
        take_headings(required);
        keep_data_rows(required);
        find_decimal_mark(number_columns);
        return;
    }
    throw InputError({path_}, fmt::format("no line has the headings '{}'{}", fmt::join(required, "' and '"),
                                          content.starts_with("PK") ? "; save the sheet as CSV" : ""));
}

void SavedTable::cell(std::string_view text) {
    cell_starts_.push_back(cells_.append(text).size());
    ++rows_.back().cells;
}

void SavedTable::end_row() {
    rows_.back().number = static_cast<int>(line);
    rows_.push_back({.first_cell = cell_starts_.size() - 1});
}

void SavedTable::split(std::string_view content) {
    cells_.clear();
    cell_starts_ = {0};
    rows_ = {{}};
    scan_csv(content, separator_, path_, *this);
    rows_.pop_back();
}

bool SavedTable::take_headings(const std::vector<std::string>& required) {
    for (auto saved = rows_.begin(); saved != rows_.end(); ++saved) {
        headings_.clear();
        for (std::size_t index = 0; index < saved->cells; ++index)
            std::ranges::replace(headings_.emplace_back(lower_case(cell_in(*saved, index))), ' ', '_');
        if (!std::ranges::all_of(required, [&](const std::string& key) { return column(key).has_value(); }))
            continue;
        while (headings_.back().empty()) headings_.pop_back();
        rows_.erase(rows_.begin(), saved + 1);
        return true;
    }
    return false;
}

void SavedTable::keep_data_rows(const std::vector<std::string>& required) {
    std::erase_if(rows_, [&](const Line& saved) {
        return std::ranges::all_of(required, [&](const std::string& key) {
            const std::string_view text = cell_in(saved, *column(key));
            return text.empty() || text == key;  // joined files repeat their headings
        });
    });
    for (const Line& saved : rows_) {
        std::size_t cells = saved.cells;
        while (cells > headings_.size() && cell_in(saved, cells - 1).empty()) --cells;
        if (cells != headings_.size())
            throw InputError(
                {path_, saved.number},
                fmt::format("this row has {} under {}; is the file cut short, or a quote out of place?",
                            count_of(cells, "cell"), count_of(headings_.size(), "heading")));
    }
}

void SavedTable::find_decimal_mark(const std::vector<std::string>& number_columns) {
    std::set<char> marks;
    std::optional<std::pair<std::size_t, std::size_t>> grouped;
    for (const std::string& key : number_columns) {
        const auto found = column(key);
        for (std::size_t row = 0; found && row < rows(); ++row) {
            std::string_view digits = text(row, *found);
            take_scale(digits);
            const bool with_point = plain_number(digits, '.', separator_).has_value();
            if (with_point == plain_number(digits, ',', separator_).has_value()) continue;
            marks.insert(with_point ? '.' : ',');
            if (!grouped && digits.find(with_point ? ',' : '.') != std::string_view::npos)
                grouped = {row, *found};
        }
    }
    // A spreadsheet that took decimal points for thousands separators has changed the numbers themselves.
    if (marks.size() > 1 && grouped)
        throw error_at(grouped->first, grouped->second,
                       "but other numbers have the other decimal mark; a spreadsheet that expects decimal "
                       "commas needs tables written with --decimal-comma");
    if (marks.size() == 1) decimal_mark_ = *marks.begin();
    if (marks.empty() && separator_ == ',') decimal_mark_ = '.';
}

std::string_view SavedTable::cell_in(const Line& saved, std::size_t column) const {
    if (column >= saved.cells) return {};
    const std::size_t start = cell_starts_[saved.first_cell + column];
    return unguarded(
        std::string_view(cells_).substr(start, cell_starts_[saved.first_cell + column + 1] - start));
}

std::optional<std::size_t> SavedTable::column(std::string_view key) const {
    const auto found = std::ranges::find(headings_, key);
    if (found == headings_.end()) return std::nullopt;
    if (std::ranges::count(headings_, key) > 1)
        throw InputError({path_}, fmt::format("two columns are headed '{}'", key));
    return found - headings_.begin();
}

std::string_view SavedTable::text(std::size_t row, std::size_t column) const {
    return cell_in(rows_[row], column);
}

std::optional<WrittenNumber> SavedTable::number(std::size_t row, std::size_t column) const {
    std::string_view digits = text(row, column);
    if (digits.empty()) return std::nullopt;
    const double scale = take_scale(digits);
    auto plain = plain_number(digits, decimal_mark_.value_or('.'), separator_);
    if (const auto other = decimal_mark_ ? std::nullopt : plain_number(digits, ',', separator_)) {
        if (plain && plain != other)
            throw error_at(
                row, column,
                "and no number in the file shows which mark is the decimal one; save it with more digits");
        plain = other;
    }
    if (!plain && is_missing_mark(digits)) return std::nullopt;
    if (!plain) throw error_at(row, column, "which is no number");
    return written_number(*plain, scale);
}

std::optional<bool> SavedTable::truth(std::size_t row, std::size_t column) const {
    // A spreadsheet saves truth values in its own language.
    static const std::vector<std::string_view> true_words{
        "true", "1",    "yes",  "wahr", "vrai",   "vero",   "verdadero", "verdadeiro", "waar",
        "sant", "sann", "sand", "tosi", "prawda", "pravda", "igaz",      "doĞru",      "ИСТИНА"};
    static const std::vector<std::string_view> false_words{
        "false", "0",     "no",      "falsch", "faux",     "falso", "onwaar", "falskt",
        "usann", "falsk", "epÄtosi", "faŁsz",  "nepravda", "hamis", "yanliŞ", "ЛОЖЬ"};
    const std::string word = lower_case(text(row, column));  // ASCII letters only
    if (word.empty() || is_missing_mark(word)) return std::nullopt;
    if (std::ranges::count(true_words, word) > 0) return true;
    if (std::ranges::count(false_words, word) > 0) return false;
    throw error_at(row, column, "which is neither true nor false");
}

std::vector<std::vector<Cell>> read_saved_cells(const std::filesystem::path& path,
                                                const std::vector<Heading>& columns,
                                                const std::vector<std::string>& required) {
    std::vector<std::string> numbers;
    for (const Heading& heading : columns)
        if (heading.kind >= ColumnKind::count) numbers.push_back(heading.key);
    const SavedTable table(path, required, numbers);
    std::vector<std::vector<Cell>> lines(table.rows());
    for (const Heading& heading : columns) {
        const auto column = table.column(heading.key);
        for (std::size_t row = 0; row < table.rows(); ++row)
            lines[row].push_back(cell_of(column, [&](std::size_t at) {
                if (heading.kind >= ColumnKind::count)
                    return cell_of(table.number(row, at), &WrittenNumber::value);
                return heading.kind == ColumnKind::truth ? cell_of(table.truth(row, at))
                                                         : cell_of(table.text(row, at));
            }));
    }
    return lines;
}

InputError SavedTable::error_at(std::size_t row, std::size_t column, std::string_view cause) const {
    return {{path_, line_of(row), static_cast<int>(column) + 1},
            fmt::format("{} is {}, {}", headings_[column],
                        quoted_cell(well_formed(std::string(text(row, column)))), cause)};
}

}  // namespace flagsweep

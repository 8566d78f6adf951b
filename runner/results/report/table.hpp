#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace flagsweep {

/// Empty, text, a measured number, a count, or a truth value.
using Cell = std::variant<std::monostate, std::string, double, std::int64_t, bool>;

/// What a column holds, which decides how a spreadsheet or a page shows it.
enum class ColumnKind : std::uint8_t {
    name,     // text that must stay text, whatever it looks like
    word,     // one of a fixed few, such as a status
    prose,    // a sentence or a command
    truth,    // true or false
    setting,  // text from the config: a number, or else a name
    digits,   // a number as text, since it may have more digits than a double
    count,
    error,     // spans many powers of ten
    quantity,  // ulps, microseconds, GFLOP/s
    ratio,     // near 1
    share,     // a fraction of 1, shown in per cent
};

/// A column's one definition, for CSV, the workbook, the page and the manual.
struct Heading {
    std::string key;
    ColumnKind kind = ColumnKind::name;
    std::string meaning;             // a sentence, with `code` in backticks
    std::optional<double> baseline;  // in a matrix: what the column's cells are measured against
};

/// How a matrix's cells are coloured.
enum class Shading : std::uint8_t { none, lower_is_better, higher_is_better };

/// Cells are made on demand, so that a long table is never held twice.
struct Sheet {
    std::string name;  // the CSV file's, without ".csv"
    std::vector<Heading> columns;
    std::size_t key_columns = 0;  // how many leading columns say what a line is about
    std::size_t rows = 0;
    std::function<Cell(std::size_t row, std::size_t column)> cell;
    /// Whether a cell comes from a suspect timing. Only the throughput matrix has this; others have a column.
    std::function<bool(std::size_t row, std::size_t column)> is_suspect;
    Shading shading = Shading::none;
    bool is_for_reading = false;  // long text wraps, where a table to scan would cut it off
};

template <typename T>
Cell cell_of(const T& value) {
    if constexpr (requires { value.has_value(); })
        return value ? cell_of(*value) : Cell{};
    else if constexpr (std::is_same_v<T, Cell> || std::is_same_v<T, bool> || std::is_same_v<T, double>)
        return value;
    else if constexpr (std::is_integral_v<T>)
        return static_cast<std::int64_t>(value);
    else if constexpr (std::is_enum_v<T>)
        return std::string(to_string(value));
    else
        return std::string(value);
}

/// Follows members and functions from `value`. The cell is empty if a pointer or optional on the way is.
template <typename T, typename Step, typename... Steps>
Cell cell_of(const T& value, const Step& step, const Steps&... rest) {
    if constexpr (std::is_pointer_v<T> || requires { value.has_value(); })
        return value ? cell_of(*value, step, rest...) : Cell{};
    else
        return cell_of(std::invoke(step, value), rest...);
}

template <typename Item>
struct Column {
    /// `path` leads from an item to its cell, as in `&Row::timing, &Timing::samples`.
    template <typename... Steps>
    Column(Heading defined, const Steps&... path)
        : heading(std::move(defined)),
          value([path...](const Item& item) { return cell_of(item, path...); }) {}

    Heading heading;
    std::function<Cell(const Item&)> value;
};

/// A line for each item. `items` must outlive the sheet. (clang-tidy 14 overlooks that `name` is moved.)
template <typename Item>
Sheet sheet_of(std::string name, std::size_t key_columns, std::vector<Column<Item>> columns,  // NOLINT
               const std::vector<Item>& items) {
    Sheet sheet{.name = std::move(name), .key_columns = key_columns, .rows = items.size()};
    for (const Column<Item>& column : columns) sheet.columns.push_back(column.heading);
    sheet.cell = [columns = std::move(columns), &items](std::size_t row, std::size_t column) {
        return columns[column].value(items[row]);
    };
    return sheet;
}

}  // namespace flagsweep

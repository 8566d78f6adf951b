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

template <typename T>
Cell cell_of(const T& value) {
    if constexpr (requires { value.has_value(); })
        return value ? cell_of(*value) : Cell{};
    else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>)
        return value;
    else if constexpr (std::is_integral_v<T>)
        return static_cast<std::int64_t>(value);
    else
        return std::string(value);
}

/// Cells are made on demand, so that a long table is never held twice.
struct Sheet {
    std::vector<std::string> headers;
    std::size_t rows = 0;
    std::function<Cell(std::size_t row, std::size_t column)> cell;
};

template <typename Item>
struct Column {
    std::string key;
    std::function<Cell(const Item&)> value;
};

/// A line for each item. `items` must outlive the sheet.
template <typename Item>
Sheet sheet_of(std::vector<Column<Item>> columns, const std::vector<Item>& items) {
    Sheet sheet{.rows = items.size()};
    for (const Column<Item>& column : columns) sheet.headers.push_back(column.key);
    sheet.cell = [columns = std::move(columns), &items](std::size_t row, std::size_t column) {
        return columns[column].value(items[row]);
    };
    return sheet;
}

}  // namespace flagsweep

#pragma once

#include <memory>
#include <utility>

#include "results/report/table.hpp"

// Sheets that only the page's script reads. They have no legend.
namespace flagsweep::html {

/// Like sheet_of, and keeps the items alive.
template <typename Item>
Sheet sheet_owning(std::string name, std::vector<Column<Item>> columns, std::vector<Item> items) {
    const auto owned = std::make_shared<const std::vector<Item>>(std::move(items));
    Sheet sheet = sheet_of(std::move(name), 0, std::move(columns), *owned);
    sheet.cell = [owned, cell = std::move(sheet.cell)](std::size_t row, std::size_t column) {
        return cell(row, column);
    };
    return sheet;
}

using Lines = std::vector<std::vector<Cell>>;

inline Sheet small_sheet(std::string name, const std::vector<std::string>& keys, Lines lines) {
    Sheet sheet{.name = std::move(name), .rows = lines.size()};
    for (const std::string& key : keys) sheet.columns.push_back({key});
    sheet.cell = [lines = std::move(lines)](std::size_t row, std::size_t column) {
        return lines[row].at(column);
    };
    return sheet;
}

}  // namespace flagsweep::html

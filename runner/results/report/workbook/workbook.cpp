#include "results/report/workbook/workbook.hpp"

#include <fmt/core.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "base/errors.hpp"
#include "results/report/cell_text.hpp"
#include "results/report/workbook/styles.hpp"

namespace flagsweep {
namespace {

// Widths are in characters.
constexpr std::size_t widest_column = 64;
constexpr std::size_t widest_heading = 20;
constexpr std::size_t widest_frozen = 72;
constexpr std::size_t widest_page = 330;
constexpr std::size_t rows_sampled_for_width = 500;

constexpr std::size_t most_lines = 12;
constexpr double line_height = 15;

constexpr std::size_t most_scaled_columns = 4096;
constexpr double largest_number = 9.99e307;
constexpr std::size_t longest_text = 32'767;
constexpr std::size_t most_exact_digits = 15;

void check_xlsx(lxw_error error) {
    if (error != LXW_NO_ERROR) throw MachineError(lxw_strerror(error));
}

/// A reader would take `_x0041_` for an escaped 'A'.
std::string storable(std::string text) {
    for (std::size_t at = text.find("_x"); at != std::string::npos; at = text.find("_x", at + 2)) {
        if (text.find_first_not_of("0123456789abcdefABCDEF", at + 2) != at + 6 || text[at + 6] != '_')
            continue;
        text.insert(at + 1, "x005F_");
        at += 6;
    }
    text = well_formed(std::move(text));
    if (text.size() <= longest_text) return text;
    std::size_t end = longest_text - 3;
    while ((text[end] & 0xc0) == 0x80) --end;
    return text.substr(0, end) + "...";
}

/// Text that spells a number becomes one, unless it is a setting that would lose digits.
Cell with_numbers_parsed(Cell cell, ColumnKind kind) {
    const auto* text = std::get_if<std::string>(&cell);
    if (text == nullptr || !holds_numbers(kind) || !is_finite_number(*text)) return cell;
    if (kind == ColumnKind::setting && text->size() > most_exact_digits) return cell;
    return std::strtod(text->c_str(), nullptr);
}

/// Some of a sheet's rows and columns.
struct Part {
    std::size_t first_row = 0;
    std::size_t rows = 0;
    std::vector<std::size_t> columns;
};

/// Every part has the key columns.
std::vector<Part> parts_of(const Sheet& sheet, TabSize limit) {
    std::vector<Part> parts;
    std::size_t next = sheet.key_columns;
    do {
        std::vector<std::size_t> columns;
        while (columns.size() < sheet.key_columns) columns.push_back(columns.size());
        while (columns.size() < limit.columns && next < sheet.columns.size()) columns.push_back(next++);
        for (std::size_t row = 0; row == 0 || row < sheet.rows; row += limit.rows - 1)
            parts.push_back({row, std::min(limit.rows - 1, sheet.rows - row), columns});
    } while (next < sheet.columns.size());
    return parts;
}

/// "Error matrix", and then "Error matrix 2".
std::string tab_name(const Sheet& sheet, std::size_t part) {
    std::string name = sheet.name;
    std::ranges::replace(name, '_', ' ');
    name.front() = static_cast<char>(std::toupper(name.front()));
    return part == 0 ? name : fmt::format("{} {}", name, part + 1);
}

class TabWriter {
public:
    TabWriter(lxw_worksheet* tab, WorkbookStyles& styles, const Sheet& sheet, const Part& part)
        : tab_(tab), styles_(styles), sheet_(sheet), part_(part) {}

    void write() {
        for (const std::size_t column : part_.columns) widths_.push_back(width_of(column));
        write_headings();
        for (lxw_row_t row = 1; row <= part_.rows; ++row) write_row(row);
        check_xlsx(worksheet_autofilter(tab_, 0, 0, last_row(), places() - 1));
        freeze_keys();
        if (sheet_.shading != Shading::none && part_.rows > 0) shade();
        set_up_printing();
    }

private:
    lxw_col_t places() const { return static_cast<lxw_col_t>(part_.columns.size()); }
    lxw_row_t last_row() const { return static_cast<lxw_row_t>(part_.rows); }
    const Heading& heading_at(lxw_col_t place) const { return sheet_.columns[part_.columns[place]]; }

    std::size_t width_of(std::size_t column) const {
        const Heading& heading = sheet_.columns[column];
        std::size_t width = std::min(heading.key.size(), widest_heading) + 2;
        if (heading.kind == ColumnKind::truth) return std::max<std::size_t>(width, 8);
        if (heading.kind == ColumnKind::digits) return std::max<std::size_t>(width, 17);
        if (holds_numbers(heading.kind) && heading.kind != ColumnKind::setting)
            width = std::max<std::size_t>(width, 11);
        // An odd stride does not fall in step with a case's variants, which come in powers of two.
        for (std::size_t row = 0; row < part_.rows; row += part_.rows / rows_sampled_for_width | 1) {
            const Cell cell = sheet_.cell(part_.first_row + row, column);
            if (const auto* text = std::get_if<std::string>(&cell)) width = std::max(width, text->size() + 2);
            if (const auto* count = std::get_if<std::int64_t>(&cell))
                width = std::max(width, fmt::formatted_size("{}", *count) * 4 / 3 + 2);
        }
        return std::min(width, widest_column);
    }

    /// Tall enough for text that wraps, since not every program works that out when it opens a file.
    template <typename TextAt>
    void fit_height(lxw_row_t row, std::size_t spare_lines, TextAt text_at) {
        std::size_t lines = 1;
        for (lxw_col_t place = 0; place < places(); ++place)
            lines = std::max(lines, text_at(place).size() / (widths_[place] - 1) + 1);
        const auto height = static_cast<double>(std::min(lines, most_lines) + spare_lines) * line_height;
        check_xlsx(worksheet_set_row(tab_, row, height, nullptr));
    }

    void write_headings() {
        for (lxw_col_t place = 0; place < places(); ++place)
            check_xlsx(
                worksheet_set_column(tab_, place, place, static_cast<double>(widths_[place]), nullptr));
        // The spare line is for the filters' buttons, which would cover the headings.
        fit_height(0, 1, [&](lxw_col_t place) { return heading_at(place).key; });
        for (lxw_col_t place = 0; place < places(); ++place) {
            const Heading& heading = heading_at(place);
            check_xlsx(worksheet_write_string(tab_, 0, place, storable(heading.key).c_str(),
                                              styles_.of_heading(heading.kind)));
        }
    }

    void write_row(lxw_row_t row) {
        if (sheet_.is_for_reading)
            fit_height(row, 0, [&](lxw_col_t place) {
                const Cell cell = sheet_.cell(part_.first_row + row - 1, part_.columns[place]);
                return std::holds_alternative<std::string>(cell) ? std::get<std::string>(cell) : "";
            });
        for (lxw_col_t place = 0; place < places(); ++place) check_xlsx(write_cell(row, place));
    }

    lxw_error write_cell(lxw_row_t row, lxw_col_t place) {
        const std::size_t line = part_.first_row + row - 1;
        const ColumnKind kind = heading_at(place).kind;
        Cell cell = with_numbers_parsed(sheet_.cell(line, part_.columns[place]), kind);
        if (const auto* count = std::get_if<std::int64_t>(&cell)) cell = static_cast<double>(*count);
        if (const auto* truth = std::get_if<bool>(&cell))
            return worksheet_write_boolean(tab_, row, place, *truth ? 1 : 0, styles_.of_truth());
        if (const auto* number = std::get_if<double>(&cell)) {
            const bool is_suspect = sheet_.is_suspect && sheet_.is_suspect(line, part_.columns[place]);
            if (std::abs(*number) <= largest_number)
                return worksheet_write_number(tab_, row, place, *number,
                                              styles_.of_number(kind, *number, is_suspect));
            cell = std::isnan(*number) ? "nan"
                                       : fmt::format("{}", *number);  // no cell can hold these as numbers
        }
        auto* text = std::get_if<std::string>(&cell);
        if (text == nullptr || text->empty()) return LXW_NO_ERROR;
        lxw_format* format = styles_.of_text(kind, *text, sheet_.is_for_reading);
        return worksheet_write_string(tab_, row, place, storable(std::move(*text)).c_str(), format);
    }

    /// As many key columns as leave room to scroll the rest.
    void freeze_keys() {
        lxw_col_t frozen = 0;
        for (std::size_t width = 0;
             frozen < sheet_.key_columns && (width += widths_[frozen]) <= widest_frozen;)
            ++frozen;
        worksheet_freeze_panes(tab_, 1, frozen);
    }

    /// Each scale costs the library over 4 KB, so a very wide matrix gets one for all its columns.
    void shade() {
        const bool shares_scale = sheet_.columns.size() > most_scaled_columns;
        const auto last = static_cast<lxw_col_t>(places() - 1);
        for (auto place = static_cast<lxw_col_t>(sheet_.key_columns); place <= last; ++place) {
            lxw_conditional_format scale =
                colour_scale(shares_scale ? std::nullopt : heading_at(place).baseline, sheet_.shading);
            check_xlsx(worksheet_conditional_format_range(tab_, 1, place, last_row(),
                                                          shares_scale ? last : place, &scale));
            if (shares_scale) return;
        }
    }

    void set_up_printing() {
        worksheet_set_landscape(tab_);
        check_xlsx(worksheet_repeat_rows(tab_, 0, 0));
        if (std::accumulate(widths_.begin(), widths_.end(), std::size_t{0}) <= widest_page)
            worksheet_fit_to_pages(tab_, 1, 0);
    }

    lxw_worksheet* tab_;
    WorkbookStyles& styles_;
    const Sheet& sheet_;
    const Part& part_;
    std::vector<std::size_t> widths_;
};

/// Returns the size of the temporary file that holds the tab's rows.
std::uintmax_t add_tab(lxw_workbook* workbook, const std::string& name, WorkbookStyles& styles,
                       const Sheet& sheet, const Part& part) {
    lxw_worksheet* tab = workbook_add_worksheet(workbook, name.c_str());
    if (tab == nullptr) throw MachineError(std::strerror(errno));
    std::FILE* rows = tab->optimize_tmpfile;
    __fsetlocking(rows, FSETLOCKING_BYCALLER);  // one thread writes it, in small pieces
    TabWriter(tab, styles, sheet, part).write();
    if (std::fflush(rows) != 0 || std::ferror(rows) != 0) throw MachineError(std::strerror(errno));
    return std::ftell(rows);
}

/// The library copies each tab once more as it packs them. It does not look at its own writes, and on a
/// full disk would pack half a tab and report success.
void require_room(const std::string& folder, std::uintmax_t tab_bytes) {
    std::error_code unknown;
    const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
    if (!unknown && space.capacity > 0 && space.available < 2 * tab_bytes)
        throw MachineError(std::strerror(ENOSPC));
}

void write_xlsx(const std::filesystem::path& path, const std::vector<Sheet>& sheets, TabSize limit) {
    constexpr std::size_t cells_in_plain_zip = 30'000'000;  // which ends at 4 GiB
    std::size_t cells = 0;
    for (const Sheet& sheet : sheets) cells += sheet.rows * sheet.columns.size();
    // Rows wait in nameless files beside the workbook, since a node's /tmp may be small, or be memory.
    std::string folder = std::filesystem::absolute(path).parent_path();
    lxw_workbook_options options{};
    options.constant_memory = LXW_TRUE;
    options.tmpdir = folder.data();
    options.use_zip64 = cells > cells_in_plain_zip ? LXW_TRUE : LXW_FALSE;
    std::unique_ptr<lxw_workbook, decltype(&lxw_workbook_free)> workbook(
        workbook_new_opt(path.c_str(), &options), lxw_workbook_free);
    if (!workbook) throw std::bad_alloc();
    WorkbookStyles styles(workbook.get());
    std::uintmax_t tab_bytes = 0;
    for (const Sheet& sheet : sheets) {
        const std::vector<Part> parts = parts_of(sheet, limit);
        for (std::size_t part = 0; part < parts.size(); ++part)
            tab_bytes += add_tab(workbook.get(), tab_name(sheet, part), styles, sheet, parts[part]);
    }
    require_room(folder, tab_bytes);
    check_xlsx(workbook_close(workbook.release()));
}

}  // namespace

void write_workbook(const std::filesystem::path& path, const std::vector<Sheet>& sheets, TabSize limit) {
    const auto partial = path.parent_path() / fmt::format(".{}.partial", path.filename().string());
    try {
        write_xlsx(partial, sheets, limit);
        if (std::rename(partial.c_str(), path.c_str()) != 0) throw MachineError(std::strerror(errno));
    } catch (const MachineError& error) {
        unlink(partial.c_str());
        throw MachineError(fmt::format("cannot write '{}': {}", path.string(), error.what()));
    }
}

}  // namespace flagsweep

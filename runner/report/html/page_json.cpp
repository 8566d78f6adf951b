#include "report/html/page_json.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "report/cell_text.hpp"

namespace flagsweep::html {
namespace {

constexpr std::string_view place_digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
constexpr int bits_in_digit = 6;

struct AppendValue {
    std::string& json;

    void operator()(std::monostate /*empty*/) const { json += "null"; }
    void operator()(bool value) const { json += value ? "true" : "false"; }
    void operator()(std::int64_t value) const { json += std::to_string(value); }
    void operator()(double value) const {
        std::array<char, 32> digits{};
        if (std::isfinite(value))
            json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
        else
            json += std::isnan(value) ? "\"nan\"" : value > 0 ? "1e999" : "-1e999";
    }
    void operator()(const std::string& text) const {
        json += '"';
        for (const char letter : well_formed(text)) {
            if (letter == '"' || letter == '\\' || letter == '<' || static_cast<unsigned char>(letter) < ' ')
                json += fmt::format("\\u{:04x}", static_cast<int>(letter));
            else
                json += letter;
        }
        json += '"';
    }
};

/// One column, gathered a cell at a time.
class PackedColumn {
public:
    void add(Cell cell) {
        if (const auto* text = std::get_if<std::string>(&cell); text != nullptr && text->empty()) cell = {};
        // Neighbours are mostly equal, and comparing costs less than hashing.
        if (latest_ == nullptr || latest_->first != cell) {
            const auto [entry, is_new] = known_.try_emplace(std::move(cell), distinct_);
            if (is_new) add_value(entry->first);
            latest_ = &*entry;
        }
        if (runs_.empty() || runs_.back().place != latest_->second) runs_.push_back({latest_->second});
        ++runs_.back().rows;
    }

    void append_to(std::string& json, const Heading& heading) const {
        json += "{\"key\":";
        AppendValue{json}(heading.key);
        json += ",\"meaning\":";
        AppendValue{json}(heading.meaning);
        json.append(",\"values\":[").append(values_).append("],\"places\":\"");
        int width = 0;
        while (distinct_ > std::uint64_t{1} << (bits_in_digit * width)) ++width;
        for (const Run& run : runs_) {
            for (std::uint32_t row = 0; row < run.rows; ++row) {
                for (int digit = width - 1; digit >= 0; --digit)
                    json += place_digits[(run.place >> (bits_in_digit * digit)) % place_digits.size()];
            }
        }
        json += "\"}";
    }

private:
    struct Run {
        std::uint32_t place = 0;
        std::uint32_t rows = 0;
    };

    void add_value(const Cell& cell) {
        if (distinct_++ > 0) values_ += ',';
        std::visit(AppendValue{values_}, cell);
    }

    std::unordered_map<Cell, std::uint32_t> known_;
    const std::pair<const Cell, std::uint32_t>* latest_ = nullptr;
    std::uint32_t distinct_ = 0;
    std::string values_;
    std::vector<Run> runs_;
};

void append_sheet(std::string& json, const Sheet& sheet) {
    // A row at a time, since its cells lie together in memory.
    std::vector<PackedColumn> columns(sheet.columns.size());
    for (std::size_t row = 0; row < sheet.rows; ++row) {
        for (std::size_t column = 0; column < columns.size(); ++column)
            columns[column].add(sheet.cell(row, column));
    }
    AppendValue{json}(sheet.name);
    json += fmt::format(R"(:{{"rows":{},"columns":[)", sheet.rows);
    for (std::size_t column = 0; column < columns.size(); ++column) {
        json += column > 0 ? ",\n" : "\n";
        columns[column].append_to(json, sheet.columns[column]);
    }
    json += "]}";
}

}  // namespace

void append_json(std::string& json, const std::vector<Sheet>& sheets) {
    json += '{';
    for (const Sheet& sheet : sheets) {
        if (&sheet != &sheets.front()) json += ",\n";
        append_sheet(json, sheet);
    }
    json += '}';
}

}  // namespace flagsweep::html

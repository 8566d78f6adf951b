#include "results/report/html/page_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/parallel.hpp"
#include "results/report/cell_text.hpp"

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
    explicit PackedColumn(std::size_t rows)
        : slots_(std::bit_ceil(std::clamp<std::size_t>(4 * rows, 1, most_slots))) {}

    void add(Cell&& cell) {
        if (const auto* text = std::get_if<std::string>(&cell); text != nullptr && text->empty()) cell = {};
        // Neighbours are mostly equal, and comparing costs less than hashing.
        if (runs_.empty() || slots_[latest_].value != cell) {
            latest_ = slot_for(std::move(cell));
            runs_.push_back({*slots_[latest_].place});
        }
        ++runs_.back().rows;
    }

    void append_to(std::string& json, const Heading& heading) const {
        json += "{\"key\":";
        AppendValue{json}(heading.key);
        json += ",\"meaning\":";
        AppendValue{json}(heading.meaning);
        json.append(",\"values\":[").append(values_).append("],\"places\":\"");
        const int width = place_width();
        for (const Run& run : runs_) {
            for (std::uint32_t row = 0; row < run.rows; ++row) {
                for (int digit = width - 1; digit >= 0; --digit)
                    json += place_digits[(run.place >> (bits_in_digit * digit)) % place_digits.size()];
            }
        }
        json += "\"}";
    }

private:
    /// Few enough to stay in the processor's cache. Values repeat within a case, or else in every case.
    static constexpr std::size_t most_slots = 1024;

    struct Slot {
        Cell value;
        std::optional<std::uint32_t> place;
    };

    struct Run {
        std::uint32_t place = 0;
        std::uint32_t rows = 0;
    };

    /// A value has two slots to choose from. If others hold both, the older one is forgotten.
    std::size_t slot_for(Cell&& cell) {
        const std::size_t first = std::hash<Cell>{}(cell) & (slots_.size() - 1);
        const std::size_t second = (first + 1) & (slots_.size() - 1);
        for (const std::size_t slot : {first, second}) {
            if (slots_[slot].place && slots_[slot].value == cell) return slot;
        }
        if (count_ > 0) values_ += ',';
        std::visit(AppendValue{values_}, cell);
        const std::size_t older = slots_[second].place < slots_[first].place ? second : first;
        slots_[older] = {std::move(cell), count_++};
        return older;
    }

    int place_width() const {
        int width = 0;
        while (count_ > std::uint64_t{1} << (bits_in_digit * width)) ++width;
        return width;
    }

    std::vector<Slot> slots_;
    std::size_t latest_ = 0;
    std::uint32_t count_ = 0;
    std::string values_;
    std::vector<Run> runs_;
};

std::string json_of(const Sheet& sheet) {
    // A row at a time, since its cells lie together in memory.
    std::vector<PackedColumn> columns(sheet.columns.size(), PackedColumn(sheet.rows));
    for (std::size_t row = 0; row < sheet.rows; ++row) {
        for (std::size_t column = 0; column < columns.size(); ++column)
            columns[column].add(sheet.cell(row, column));
    }
    std::string json;
    AppendValue{json}(sheet.name);
    json += fmt::format(R"(:{{"rows":{},"columns":[)", sheet.rows);
    for (std::size_t column = 0; column < columns.size(); ++column) {
        json += column > 0 ? ",\n" : "\n";
        std::exchange(columns[column], PackedColumn(0)).append_to(json, sheet.columns[column]);
    }
    json += "]}";
    return json;
}

}  // namespace

void append_json(std::string& json, const std::vector<Sheet>& sheets) {
    std::vector<std::string> parts(sheets.size());
    parallel_for(sheets.size(), 1,
                 [&](std::size_t index, std::size_t) { parts[index] = json_of(sheets[index]); });
    json += '{';
    for (std::string& part : parts) {
        if (&part != &parts.front()) json += ",\n";
        json += std::exchange(part, {});
    }
    json += '}';
}

}  // namespace flagsweep::html

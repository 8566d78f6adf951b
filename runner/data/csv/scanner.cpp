#include "data/csv/scanner.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/text.hpp"
#include "data/csv/cell.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t max_cell_bytes = std::size_t{1} << 20;
constexpr std::size_t head_lines = 1000;
constexpr std::size_t head_line_bytes = 4096;

/// Removes the first line and whatever ends it from `text`.
std::string_view take_line(std::string_view& text) {
    const std::string_view line(text.begin(),
                                std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

bool is_blank_or_comment(std::string_view line) {
    if (!line.empty() && line.front() >= '0' && line.front() <= '9') return false;
    line = trim(line);
    if (line.starts_with("\"# ")) return true;  // a comment that has been through a spreadsheet
    if (line.starts_with('#')) return !is_missing_mark(line.substr(0, line.find_first_of(",;|\t ")));
    return line.empty() || line.starts_with('%') || line.starts_with("//") || line == "\x1a";
}

/// Drives libcsv a line at a time.
class CellSplitter {
public:
    CellSplitter(char separator, const std::filesystem::path& path, CsvSink& sink)
        : separator_(separator), path_(path), sink_(sink) {
        csv_init(&parser_, 0);
        csv_set_delim(&parser_, separator);
        csv_set_blk_size(&parser_, 4096);
    }
    CellSplitter(const CellSplitter&) = delete;
    CellSplitter& operator=(const CellSplitter&) = delete;
    ~CellSplitter() { csv_free(&parser_); }

    void feed(std::string_view line) {
        ++line_;
        if (!in_row_) {
            sink_.line = line_;
            if (sink_.has_comments ? is_blank_or_comment(line) : trim(line).empty())
                return sink_.pass_over(line == "\x1a" ? "" : trim(line));
            in_row_ = true;
            in_remark_ = false;
            column_ = 0;
        }
        piece_.assign(line) += '\n';
        if (separator_ == ' ') std::ranges::replace(piece_, '\t', ' ');
        const std::size_t taken = csv_parse(&parser_, piece_.data(), piece_.size(), on_cell, on_row, this);
        if (failure_) std::rethrow_exception(failure_);
        if (taken != piece_.size()) throw MachineError(csv_strerror(csv_error(&parser_)));
        if (in_row_) require_short(csv_get_buffer_size(&parser_));
    }

    void finish() const {
        if (in_row_) throw cell_error(path_, sink_.line, column_ + 1, "opens a quote that is never closed");
    }

private:
    void require_short(std::size_t cell_bytes) const {
        if (cell_bytes > max_cell_bytes)
            throw cell_error(path_, sink_.line, column_ + 1,
                             "is over a megabyte long; is a quote left open?");
    }

    /// An exception must not unwind through libcsv.
    template <typename Action>
    static void guarded(void* context, Action action) {
        auto& self = *static_cast<CellSplitter*>(context);
        if (self.failure_) return;
        try {
            action(self);
        } catch (...) {
            self.failure_ = std::current_exception();
        }
    }

    static void on_cell(void* text, std::size_t size, void* context) {
        guarded(context, [&](CellSplitter& self) { self.take({static_cast<const char*>(text), size}); });
    }

    static void on_row(int /*terminator*/, void* context) {
        guarded(context, [](CellSplitter& self) {
            self.in_row_ = false;
            self.sink_.end_row();
        });
    }

    void take(std::string_view text) {
        if (in_remark_ || (separator_ == ' ' && text.empty())) return;
        require_short(text.size());
        // "1.5  # a remark" ends the row; "#N/A", "#####" and "1.#INF" are cells.
        const std::size_t mark = std::find(text.begin(), text.end(), '#') - text.begin();
        if (sink_.has_comments && mark < text.size() &&
            (mark == 0 ? column_ > 0 : text[mark - 1] == ' ' || text[mark - 1] == '\t')) {
            in_remark_ = mark > 0
                             ? is_number_cell(text.substr(0, mark), separator_)
                             : !is_missing_mark(text) && (separator_ == ' ' || !is_spreadsheet_mark(text));
            if (in_remark_) sink_.remark();
            if (in_remark_) text = trim(text.substr(0, mark));
            if (text.empty()) return;
        }
        ++column_;
        sink_.cell(text);
    }

    csv_parser parser_{};
    char separator_;
    const std::filesystem::path& path_;
    CsvSink& sink_;
    std::size_t line_ = 0;
    std::size_t column_ = 0;
    bool in_row_ = false;
    bool in_remark_ = false;
    std::string piece_;
    std::exception_ptr failure_;
};

}  // namespace

std::string head_of(std::string_view text) {
    std::string head;
    bool in_quotes = false;
    for (std::size_t rows = 0; rows < head_lines && !text.empty();) {
        const std::string_view start = take_line(text).substr(0, head_line_bytes);
        if (in_quotes || !is_blank_or_comment(start)) {
            in_quotes ^= std::count(start.begin(), start.end(), '"') % 2 == 1;
            head += start;
            if (start.size() == head_line_bytes && std::exchange(in_quotes, false)) head += '"';
            ++rows;
        }
        head += '\n';
    }
    return head;
}

void scan_csv(std::string_view text, char separator, const std::filesystem::path& path, CsvSink& sink) {
    CellSplitter splitter(separator, path, sink);
    while (!text.empty()) splitter.feed(take_line(text));
    splitter.finish();
}

InputError cell_error(const std::filesystem::path& path, std::size_t line, std::size_t column,
                      std::string_view cause) {
    return {{path, static_cast<int>(line), static_cast<int>(column)},
            fmt::format("row {}, column {} {}", line, column, cause)};
}

}  // namespace flagsweep

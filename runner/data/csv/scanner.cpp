#include "data/csv/scanner.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <sstream>
#include <utility>

#include "data/csv/cell.hpp"
#include "model/files.hpp"
#include "model/text.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t text_chunk_bytes = std::size_t{1} << 15;
constexpr std::size_t max_cell_bytes = std::size_t{1} << 20;
constexpr std::size_t head_lines = 1000;
constexpr std::size_t head_line_bytes = 4096;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Calls visit(piece, starts_line) while it returns true. A line's last piece ends in '\n', whatever ended
/// it in the file; only a line longer than a chunk comes in several.
template <typename Visit>
void for_each_line(std::istream& text, Visit visit) {
    std::string chunk;
    bool starts_line = true;
    bool after_return = false;
    while (text) {
        const std::size_t kept = chunk.size();
        chunk.resize(text_chunk_bytes);
        text.read(chunk.data() + kept, static_cast<std::streamsize>(chunk.size() - kept));
        chunk.resize(kept + text.gcount());
        if (!text && (chunk.empty() ? !starts_line : !is_line_end(chunk.back()))) chunk += '\n';
        auto start = chunk.begin();
        for (auto end = start;
             (end = std::find_if(start, chunk.end(), [](char c) { return is_line_end(c); })) != chunk.end();
             start = end + 1) {
            const bool completes_pair = after_return && end == start && *end == '\n';
            after_return = std::exchange(*end, '\n') == '\r';
            if (!completes_pair && !visit(std::string_view(start, end + 1), std::exchange(starts_line, true)))
                return;
        }
        if (start == chunk.begin() && !chunk.empty()) {
            if (!visit(std::string_view(chunk), std::exchange(starts_line, false))) return;
            after_return = false;
            start = chunk.end();
        }
        chunk.erase(chunk.begin(), start);
    }
}

bool is_blank_or_comment(std::string_view line) {
    if (line.front() >= '0' && line.front() <= '9') return false;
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

    void feed(std::string_view piece, bool starts_line) {
        if (starts_line) ++line_;
        if (starts_line && !in_row_) {
            in_row_ = !is_blank_or_comment(piece);
            in_remark_ = false;
            sink_.line = line_;
            column_ = 0;
        }
        if (!in_row_) return;
        if (separator_ == ' ') {
            spaced_ = piece;
            std::replace(spaced_.begin(), spaced_.end(), '\t', ' ');
            piece = spaced_;
        }
        const std::size_t taken = csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_row, this);
        if (failure_) std::rethrow_exception(failure_);
        if (taken != piece.size()) throw MachineError(csv_strerror(csv_error(&parser_)));
        if (in_row_ && csv_get_buffer_size(&parser_) > max_cell_bytes)
            throw cell_error(path_, sink_.line, column_ + 1,
                             "is over a megabyte long; is a quote left open?");
    }

    void finish() const {
        if (in_row_) throw cell_error(path_, sink_.line, column_ + 1, "opens a quote that is never closed");
    }

private:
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
        // "1.5  # a remark" ends the row; "#N/A" and "1.#INF" are cells.
        const std::size_t mark = std::find(text.begin(), text.end(), '#') - text.begin();
        if (mark < text.size() &&
            (mark == 0 ? column_ > 0 : text[mark - 1] == ' ' || text[mark - 1] == '\t')) {
            in_remark_ =
                mark == 0 ? !is_missing_mark(text) : is_number_cell(text.substr(0, mark), separator_);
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
    std::string spaced_;
    std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<std::istream> open_text(const std::filesystem::path& path) {
    auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
    std::string start(3, '\0');
    file->read(start.data(), static_cast<std::streamsize>(start.size()));
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
        return std::make_unique<std::istringstream>(decode_text(read_file(path)));
    file->clear();
    if (start != "\xef\xbb\xbf") file->seekg(0);
    return file;
}

std::string head_of(std::istream& text) {
    std::string head;
    std::size_t rows = 0;
    bool in_quotes = false;
    for_each_line(text, [&](std::string_view piece, bool starts_line) {
        if (!starts_line) return true;
        if (!in_quotes && is_blank_or_comment(piece)) {
            head += '\n';
            return true;
        }
        const std::string_view start = piece.substr(0, std::min(piece.size() - 1, head_line_bytes));
        in_quotes ^= std::count(start.begin(), start.end(), '"') % 2 == 1;
        const bool is_cut = start.size() == head_line_bytes;
        head.append(start).append(is_cut && std::exchange(in_quotes, false) ? "\"\n" : "\n");
        return ++rows < head_lines;
    });
    return head;
}

void scan_csv(std::istream& text, char separator, const std::filesystem::path& path, CsvSink& sink) {
    CellSplitter splitter(separator, path, sink);
    for_each_line(text, [&](std::string_view piece, bool starts_line) {
        splitter.feed(piece, starts_line);
        return true;
    });
    if (text.bad()) throw InputError({path}, "the file could not be read to its end");
    splitter.finish();
}

InputError cell_error(const std::filesystem::path& path, std::size_t line, std::size_t column,
                      std::string_view cause) {
    return {{path, static_cast<int>(line), static_cast<int>(column)},
            fmt::format("row {}, column {} {}", line, column, cause)};
}

}  // namespace flagsweep

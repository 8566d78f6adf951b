#include "data/csv/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "data/csv/cell.hpp"
#include "data/csv/layout.hpp"
#include "data/csv/sample.hpp"
#include "data/csv/scanner.hpp"
#include "data/csv/skipped.hpp"
#include "data/shape_fit.hpp"

namespace flagsweep {
namespace {

/// Collects the numbers of one reading, and refuses the first cell that does not fit it.
class TableCollector final : public CsvSink {
public:
    TableCollector(const DataFile& file, const CsvLayout& layout, CsvElements elements)
        : file_(file),
          layout_(layout),
          encoder_(file.type, elements, layout.decimal_mark, layout.separator),
          skipped_(layout.margin + (layout.first_column == FirstColumn::numbers ? 0 : 1)),
          end_(layout.width == 0 ? 0 : layout.margin + layout.width) {
        // A cell takes two bytes or more, which keeps a mistaken shape from claiming much.
        if (file.shape)
            bytes_.reserve(std::min<std::size_t>(element_count(*file.shape), file_size(file.path) / 2 + 1) *
                           encoder_.element_bytes());
    }

    void cell(std::string_view text) override {
        if (line < layout_.first_line) {
            if (heading_.empty()) heading_ = trim_cell(text);
            return;
        }
        ++column_;
        if (text.empty() || (text.front() <= ' ' && trim_cell(text).empty())) return;
        if (column_ <= skipped_) return skip(text);
        const std::size_t expected = std::max(filled_, skipped_) + 1;
        if (end_ != 0 && column_ > end_)
            throw error(column_, fmt::format("is one too many: the table has {}", count_of(end_, "column")));
        if (column_ != expected) throw empty_cell(expected);
        filled_ = column_;
        if (size_ + encoder_.element_bytes() > bytes_.size()) grow();
        if (!encoder_.encode(text, &bytes_[size_])) throw error(column_, encoder_.refusal(trim_cell(text)));
        size_ += encoder_.element_bytes();
    }

    void end_row() override {
        const std::size_t written = std::exchange(column_, 0);
        const std::size_t filled = std::exchange(filled_, 0);
        if (written == 0)
            return heading_.empty() ? empty_rows_.add(line)
                                    : headings_.add(line, std::exchange(heading_, {}));
        // ",," is a spreadsheet's empty row, but a lone "" is how pandas writes a missing value.
        if (filled == 0 && (written > 1 || end_ > 1)) return empty_rows_.add(line);
        if (end_ == 0) end_ = std::max(filled, skipped_ + 1);
        if (filled < end_ && filled < written) throw empty_cell(std::max(filled, skipped_) + 1);
        if (filled < end_)
            throw error(filled + 1, fmt::format("is missing: the table has {}", count_of(end_, "column")));
        ++rows_;
    }

    void pass_over(std::string_view text) override {
        if (text.empty()) return empty_rows_.add(line);
        if (const std::string mark = mark_in_place_of_a_number(text); !mark.empty())
            throw error(1, encoder_.refusal(mark));
        comments_.add(line, text);
    }

    void remark() override { remarks_.add(line); }

    CsvTable finish() {
        const std::size_t columns = rows_ == 0 ? 0 : end_ - skipped_;
        const Shape found = rows_ == 1 || columns == 1 ? Shape{rows_ * columns} : Shape{rows_, columns};
        bytes_.resize(size_);
        return {fitted_shape(file_, found, what_was_read()), std::move(bytes_), note(columns)};
    }

private:
    InputError error(std::size_t column, std::string_view cause) const {
        return cell_error(file_.path, line, column, cause);
    }

    InputError empty_cell(std::size_t column) const {
        return error(column, "is empty; write NaN if that is meant (pandas: na_rep='NaN')");
    }

    /// A page at a time, so that capacity to spare stays untouched.
    void grow() {
        const std::size_t wanted = size_ + 4096;
        bytes_.resize(size_ < bytes_.capacity() ? std::min(wanted, bytes_.capacity()) : wanted);
    }

    void skip(std::string_view text) {
        filled_ = column_;
        if (column_ <= layout_.margin)
            throw error(column_, fmt::format("holds {}, but is empty in the rows above", quoted_cell(text)));
        if (layout_.first_column != FirstColumn::counter) return;
        if (rows_ == 0) first_count_ = text == "1" ? 1 : 0;
        if (trim_cell(text) != std::to_string(first_count_ + rows_))
            throw error(column_, fmt::format("holds {}, but the column counted the rows until here",
                                             quoted_cell(text)));
    }

    std::string what_was_read() const {
        return fmt::format(
            " (read from row {}, column {} on{})", layout_.first_line, skipped_ + 1,
            empty_rows_.count() == 0 ? "" : ", without " + count_of(empty_rows_.count(), "empty row"));
    }

    /// The first cell of a supposed comment, if that is a row of the table whose first number is lost.
    std::string mark_in_place_of_a_number(std::string_view text) const {
        const std::string_view first = trim_cell(text.substr(0, text.find(layout_.separator)));
        if (!is_spreadsheet_mark(first)) return "";
        // Above a table, or in one of several columns, a lone "#####" is a ruler.
        if (first.size() == text.size()) return std::string(rows_ > 0 && end_ == 1 ? first : "");
        const CsvSample rest = sample_csv("0" + std::string(text.substr(first.size())), layout_.separator);
        const auto is_lost_or_number = [](const SampleCell& cell) {
            return cell.kind == SampleCell::Kind::number || is_spreadsheet_mark(cell.text);
        };
        const bool is_row =
            !rest.rows.empty() &&
            (end_ == 0 || rest.rows.front().cells.size() == std::min(end_, CsvSample::max_width)) &&
            std::ranges::all_of(rest.rows.front().cells, is_lost_or_number);
        return std::string(is_row ? first : "");
    }

    std::string note(std::size_t columns) const {
        const bool has_index = layout_.first_column != FirstColumn::numbers;
        std::vector<std::string> parts{
            headings_.describe("the heading in"),
            layout_.margin == 0 ? "" : count_of(layout_.margin, "empty column") + " on the left",
            has_index ? fmt::format("the index in column {}", skipped_) : "",
            comments_.describe("the comment in"),
            remarks_.describe("the remark after the numbers in"),
            empty_rows_.describe("the empty")};
        std::erase(parts, "");
        if (!parts.empty()) parts.front().insert(0, "skipped ");
        if (!layout_.caution.empty()) parts.emplace_back(layout_.caution);
        return parts.empty() ? "" : fmt::format("read {} x {}; {}", rows_, columns, fmt::join(parts, "; "));
    }

    const DataFile& file_;
    const CsvLayout& layout_;
    CellEncoder encoder_;
    std::size_t skipped_;  // columns before the numbers
    std::size_t end_;      // the last column; 0 until known
    std::size_t column_ = 0;
    std::size_t filled_ = 0;  // the row's last column so far that is not empty
    std::size_t rows_ = 0;
    SkippedRows headings_, comments_, remarks_, empty_rows_;
    std::string heading_;  // the first text in a row above the table
    std::size_t first_count_ = 0;
    std::vector<std::byte> bytes_;
    std::size_t size_ = 0;
};

}  // namespace

CsvTable read_csv(const DataFile& file, CsvElements elements) {
    std::exception_ptr first_failure;
    const std::string text = decode_text(read_file(file.path, file.named_at));
    for (const CsvLayout& layout : possible_layouts(file, head_of(text))) {
        try {
            TableCollector collector(file, layout, elements);
            scan_csv(text, layout.separator, file.path, collector);
            return collector.finish();
        } catch (const InputError&) {
            if (!file.shape) throw;  // with nothing to confirm another reading, it would be a guess
            if (!first_failure) first_failure = std::current_exception();
        }
    }
    std::rethrow_exception(first_failure);
}

}  // namespace flagsweep

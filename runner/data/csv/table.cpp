#include "data/csv/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "data/csv/cell.hpp"
#include "data/csv/layout.hpp"
#include "data/csv/scanner.hpp"
#include "data/shape_fit.hpp"
#include "model/text.hpp"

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
        if (line < layout_.first_line) return;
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
        if (written == 0) return;
        // ",," is a spreadsheet's empty row, but a lone "" is how pandas writes a missing value.
        if (filled == 0 && (written > 1 || end_ > 1)) {
            ++empty_rows_;
            return;
        }
        if (end_ == 0) end_ = std::max(filled, skipped_ + 1);
        if (filled < end_ && filled < written) throw empty_cell(std::max(filled, skipped_) + 1);
        if (filled < end_)
            throw error(filled + 1, fmt::format("is missing: the table has {}", count_of(end_, "column")));
        ++rows_;
    }

    CsvTable finish() {
        const std::size_t columns = rows_ == 0 ? 0 : end_ - skipped_;
        const Shape found = rows_ == 1 || columns == 1 ? Shape{rows_ * columns} : Shape{rows_, columns};
        bytes_.resize(size_);
        return {fitted_shape(file_, found, what_was_read()), std::move(bytes_)};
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
        return fmt::format(" (read from row {}, column {} on{})", layout_.first_line, skipped_ + 1,
                           empty_rows_ == 0 ? "" : ", without " + count_of(empty_rows_, "empty row"));
    }

    const DataFile& file_;
    const CsvLayout& layout_;
    CellEncoder encoder_;
    std::size_t skipped_;  // columns before the numbers
    std::size_t end_;      // the last column; 0 until known
    std::size_t column_ = 0;
    std::size_t filled_ = 0;  // the row's last column so far that is not empty
    std::size_t rows_ = 0;
    std::size_t empty_rows_ = 0;
    std::size_t first_count_ = 0;
    std::vector<std::byte> bytes_;
    std::size_t size_ = 0;
};

}  // namespace

CsvTable read_csv(const DataFile& file, CsvElements elements) {
    std::exception_ptr first_failure;
    for (const CsvLayout& layout : possible_layouts(file)) {
        try {
            TableCollector collector(file, layout, elements);
            scan_csv(*open_text(file.path), layout.separator, file.path, collector);
            return collector.finish();
        } catch (const InputError&) {
            if (!file.shape) throw;  // with nothing to confirm another reading, it would be a guess
            if (!first_failure) first_failure = std::current_exception();
        }
    }
    std::rethrow_exception(first_failure);
}

}  // namespace flagsweep

#include "data/csv/sample.hpp"

#include <algorithm>
#include <map>

#include "data/csv/cell.hpp"
#include "data/csv/scanner.hpp"

namespace flagsweep {
namespace {

/// A tie goes to the earlier: a comma or a blank may also be part of a number.
constexpr std::string_view known_separators = ";\t|, ";

class SampleCollector final : public CsvSink {
public:
    explicit SampleCollector(CsvSample& sample) : sample_(sample) {}

    void cell(std::string_view text) override {
        if (row_.cells.size() == CsvSample::max_width) return;
        text = trim_cell(text);
        row_.cells.push_back({std::string(text), kind_of(text)});
    }

    void end_row() override {
        row_.line = line;
        row_.cells_written = row_.cells.size();
        while (!row_.cells.empty() && row_.cells.back().text.empty()) row_.cells.pop_back();
        if (!row_.cells.empty()) sample_.rows.push_back(std::move(row_));
        row_ = {};
    }

private:
    SampleCell::Kind kind_of(std::string_view text) const {
        if (text.empty()) return SampleCell::Kind::empty;
        if (is_number_cell(text, sample_.separator)) return SampleCell::Kind::number;
        return is_label_cell(text) ? SampleCell::Kind::label : SampleCell::Kind::other;
    }

    CsvSample& sample_;
    SampleRow row_;
};

}  // namespace

bool SampleRow::has_number() const {
    return std::any_of(cells.begin(), cells.end(),
                       [](const SampleCell& cell) { return cell.kind == SampleCell::Kind::number; });
}

bool SampleRow::looks_like_data() const {
    return has_number() && std::all_of(cells.begin() + 1, cells.end(), [](const SampleCell& cell) {
               return cell.kind == SampleCell::Kind::number || cell.text.empty() ||
                      is_missing_mark(cell.text);
           });
}

CsvSample sample_csv(const std::string& head, char separator) {
    CsvSample sample{separator};
    SampleCollector collector(sample);
    try {
        scan_csv(head, separator, {}, collector);
    } catch (const InputError&) {
        // An open quote: the rows before it will do, and reading the file itself reports it.
    }
    std::map<std::size_t, std::size_t> rows_by_width;
    for (const SampleRow& row : sample.rows)
        if (row.looks_like_data()) ++rows_by_width[row.cells.size()];
    for (const auto& [width, rows] : rows_by_width) {
        if (rows < sample.rows_of_width) continue;
        sample.width = width;
        sample.rows_of_width = rows;
    }
    return sample;
}

CsvSample best_csv_sample(const std::string& head) {
    if (head.starts_with("sep=") && head.size() > 5 && head[5] == '\n') return sample_csv(head, head[4]);
    // Rows of numbers first; then, so that a file with none gets a useful message, rows with any.
    using Score = std::pair<std::size_t, std::size_t>;
    CsvSample best;
    Score best_score;
    for (const char separator : known_separators) {
        if (separator != ',' && head.find(separator) == std::string::npos) continue;
        CsvSample sample = sample_csv(head, separator);
        Score score;
        for (const SampleRow& row : sample.rows) {
            if (separator != ',' && row.cells_written < 2) continue;
            const bool is_numbers =
                row.looks_like_data() && row.cells.front().kind != SampleCell::Kind::other;
            score.first += is_numbers && row.cells.size() == sample.width ? 1 : 0;
            score.second += row.has_number() ? 1 : 0;
        }
        if (score.first > 0) score.second = 0;
        if (score <= best_score && (separator != ',' || best_score != Score())) continue;
        best = std::move(sample);
        best_score = score;
    }
    return best;
}

}  // namespace flagsweep

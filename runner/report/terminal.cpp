#include "report/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/speed.hpp"
#include "model/text.hpp"

namespace flagsweep {
namespace {

using Lines = std::vector<std::vector<std::string>>;

constexpr std::size_t most_table_lines = 60;
constexpr std::size_t most_failure_lines = 10;

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string speed_text(const Row& row) {
    const auto [value, unit] = throughput_of(row);
    if (!value) return "-";
    return row.flops || row.bytes ? fmt::format("{:.{}f} {}", *value, *value < 100 ? 2 : 0, unit)
                                  : fmt::format("{:.1f} us", row.timing->median_us);
}

/// Throughputs that differ by noise must not pass for a gain.
std::string gain_text(const Row& row, const Row& baseline) {
    if (!row.conditions.warning().empty()) return "suspect";
    if (&row == &baseline) return "";
    const Speed speed = speed_of(row, baseline);
    return speed == Speed::faster || speed == Speed::slower ? fmt::format("{:.3g}x", row.speedup->ratio)
                                                            : std::string(to_string(speed));
}

std::string remark_on(const Row& row) {
    if (row.status != Status::ok) return std::string(to_string(row.status));
    return row.deterministic == false ? "varies from run to run" : "";
}

/// The baseline, and those of the other variants that stand out from it.
Rows notable_rows(const Rows& rows, const std::string& metric) {
    const auto badness = [&](const Row* row) {
        return std::pair(shown_error(*row, metric).value_or(0),
                         row->difference ? row->difference->max_ulp : 0);
    };
    const auto sure_speedup = [&](const Row* row) {
        return speed_of(*row, *rows.front()) == Speed::faster ? *row->speedup->low : 1.0;
    };
    Rows variants;
    std::ranges::copy_if(rows, std::back_inserter(variants),
                         [](const Row* row) { return !row->is_library(); });
    Rows notable;
    if (!variants.empty()) {
        const Row* farthest =
            *std::ranges::max_element(variants, {}, [&](const Row* row) { return badness(row).second; });
        const Row* worst = *std::ranges::max_element(variants, {}, badness);
        for (const Row* row : {variants.front(), worst != variants.front() ? worst : farthest,
                               *std::ranges::max_element(variants, {}, sure_speedup)}) {
            if (std::ranges::count(notable, row) == 0) notable.push_back(row);
        }
    }
    std::ranges::copy_if(rows, std::back_inserter(notable), &Row::is_library);
    return notable;
}

void add_output_lines(const Rows& rows, const std::string& metric, Lines& lines) {
    std::set<std::string> results;
    for (const Row* row : rows) {
        if (!row->is_library() && !row->result_id.empty()) results.insert(row->result_id);
    }
    std::vector<std::string> heading{fmt::format("{}: {}", rows.front()->case_name, rows.front()->output),
                                     results.empty() ? "-" : std::to_string(results.size())};
    for (const Row* row : notable_rows(rows, metric)) {
        const auto error = shown_error(*row, metric);
        auto& line = lines.emplace_back(std::exchange(heading, {"", ""}));
        line.insert(line.end(), {row->variant, error ? fmt::format("{:.3g}", *error) : "-",
                                 row->difference ? std::to_string(row->difference->count) : "-",
                                 speed_text(*row), gain_text(*row, *rows.front()), remark_on(*row)});
    }
}

}  // namespace

std::string printable(std::string text) {
    std::ranges::replace_if(
        text,
        [](unsigned char letter) {
            return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f;
        },
        '?');
    return text;
}

std::string wrapped(std::string_view text, std::string_view indent) {
    constexpr std::size_t line_width = 108;
    std::string lines;
    for (text = trim(text); !text.empty();) {
        std::size_t end = text.size() <= line_width ? text.size() : text.rfind(' ', line_width);
        if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
        lines += fmt::format("{}{}\n", indent, text.substr(0, end));
        text = trim(text.substr(end));
    }
    return lines;
}

std::string speedup_text(const Speedup& speedup) {
    return fmt::format("{:.3f} times ({:.3f} to {:.3f})", speedup.ratio, speedup.low.value(),
                       speedup.high.value());
}

std::string align_columns(const Lines& lines) {
    std::vector<std::size_t> widths;
    for (const auto& cells : lines) {
        widths.resize(std::max(widths.size(), cells.size()));
        for (std::size_t column = 0; column < cells.size(); ++column)
            widths[column] = std::max(widths[column], width_of(cells[column]));
    }
    std::string text;
    for (const auto& cells : lines) {
        std::string line;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            if (widths[column] > 0)
                line += cells[column] + std::string(widths[column] - width_of(cells[column]) + 2, ' ');
        }
        text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string closing_table(const Rows& rows, const std::string& metric) {
    Lines lines{{"case: output", "results", "variant", metric, "changed", "speed"}};
    if (std::ranges::any_of(rows, [](const Row* row) { return row->speedup.has_value(); }))
        lines.front().emplace_back("speed-up");
    std::size_t left_out = 0;
    for (const Rows& output_rows : rows_by_output(rows)) {
        if (lines.size() < most_table_lines)
            add_output_lines(output_rows, metric, lines);
        else
            ++left_out;
    }
    return align_columns(lines) +
           (left_out > 0 ? fmt::format("and {} in results.csv\n", count_of(left_out, "more output")) : "");
}

std::string status_summary(const Rows& rows) {
    std::map<Status, std::size_t> counts;
    std::map<std::pair<std::string, std::string>, std::size_t> same_failure;
    Rows first_failures;
    for (const Row* row : rows) {
        ++counts[row->status];
        if (row->failed() && ++same_failure[{row->kernel, row->message}] == 1) first_failures.push_back(row);
    }
    std::string text;
    for (std::size_t index = 0; index < std::min(first_failures.size(), most_failure_lines); ++index) {
        const Row& row = *first_failures[index];
        const std::size_t others = same_failure[{row.kernel, row.message}] - 1;
        text += fmt::format("{}: {}, {}{}: {}\n", to_string(row.status), row.case_name, row.variant,
                            others > 0 ? " and " + count_of(others, "more row") : "", row.message);
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [status, count] : counts)
        parts.push_back(fmt::format("{} {}", count, to_string(status)));
    return text + fmt::format("{}: {}\n", count_of(rows.size(), "row"), fmt::join(parts, ", "));
}

}  // namespace flagsweep

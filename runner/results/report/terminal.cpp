#include "results/report/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "results/analysis/speed.hpp"

namespace flagsweep {
namespace {

using Lines = std::vector<std::vector<std::string>>;

constexpr std::size_t most_table_lines = 72;
constexpr std::size_t line_width = 100;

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
    return row.deterministic == false ? "varies" : "";
}

/// The baseline, and those of the other variants that stand out from it.
Rows notable_rows(const Rows& rows, const std::string& metric) {
    const auto badness = [&](const Row* row) {
        return std::pair(shown_error(*row, metric).value_or(0), distance_of(*row));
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

/// The metric leaves out elements where NaN or infinity disagree, and alone would look too good.
std::string error_cell(const Row& row, const std::string& metric) {
    if (shown_error(row, metric) != metric_of(row, metric))
        return fmt::format("{} NaN/inf", nonfinite_mismatches_in(row, metric));
    return metric_of(row, metric) ? fmt::format("{:.3g}", *metric_of(row, metric)) : "-";
}

std::string output_heading(const Rows& rows) {
    std::set<std::string_view> results;
    for (const Row* row : rows) {
        if (!row->is_library() && !row->result_id.empty()) results.insert(row->result_id);
    }
    return fmt::format("{}: {}{}", rows.front()->case_name, rows.front()->output,
                       results.size() > 1 ? fmt::format(" ({} distinct results)", results.size()) : "");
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

std::string wrapped(std::string_view text, std::string_view indent, std::string_view hanging) {
    std::string lines;
    // No letter has fewer bytes than columns.
    for (text = trim(text); !text.empty(); indent = hanging.empty() ? indent : hanging) {
        const std::size_t room = line_width - indent.size();
        std::size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
        if (end == std::string_view::npos)
            for (end = room; end > 1 && (text[end] & 0xc0) == 0x80;) --end;
        lines += fmt::format("{}{}\n", indent, text.substr(0, end));
        text = trim(text.substr(end));
    }
    return lines;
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
    const bool has_reference =
        std::ranges::any_of(rows, [](const Row* row) { return row->error.has_value(); });
    const std::string shown = has_reference || metric != default_metric ? metric : "diff_rel_l2_err";
    Lines lines{{shown, "changed", "speed"}};
    if (std::ranges::any_of(rows, [](const Row* row) { return row->speedup.has_value(); }))
        lines.front().emplace_back("speed-up");
    std::vector<std::string> labels{"variant"};
    std::map<std::size_t, std::string> headings;
    std::size_t left_out = 0;
    for (const Rows& output_rows : rows_by_output(rows)) {
        if (lines.size() + headings.size() >= most_table_lines) {
            ++left_out;
            continue;
        }
        headings[lines.size()] = output_heading(output_rows);
        for (const Row* row : notable_rows(output_rows, shown)) {
            labels.push_back(row->variant);
            lines.push_back({error_cell(*row, shown),
                             row->difference ? std::to_string(row->difference->count) : "-", speed_text(*row),
                             gain_text(*row, *output_rows.front()), remark_on(*row)});
        }
    }
    // The figures are short. A label that leaves them no room gets a line of its own.
    std::vector<std::string> figures;
    std::istringstream aligned(align_columns(lines));
    for (std::string line; std::getline(aligned, line);) figures.push_back(line);
    const std::size_t room =
        line_width - 4 - std::min<std::size_t>(std::ranges::max(figures, {}, &std::string::size).size(), 88);
    std::size_t width = 0;
    for (const std::string& label : labels)
        width = label.size() <= room ? std::max(width, label.size()) : width;
    std::string text;
    for (std::size_t line = 0; line < figures.size(); ++line) {
        if (headings.contains(line)) text += wrapped(headings[line], "", "    ");
        if (labels[line].size() > width) text += wrapped(std::exchange(labels[line], ""), "  ", "    ");
        text += fmt::format("  {:{}}  {}\n", labels[line], width, figures[line]);
    }
    return text +
           (left_out > 0 ? fmt::format("and {} in results.csv\n", count_of(left_out, "more output")) : "");
}

std::string closing_line(const Analysis& analysis) {
    std::map<Status, std::size_t> counts;
    for (const Row* row : analysis.rows) ++counts[row->status];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [status, count] : counts)
        parts.push_back(fmt::format("{} {}", count, to_string(status)));
    const auto bugs = std::ranges::count(analysis.findings, Harm::bug, &Finding::harm);
    return fmt::format("{}: {}{}\n", count_of(analysis.rows.size(), "row"), fmt::join(parts, ", "),
                       bugs > 0 ? fmt::format("; {} found", count_of(bugs, "bug")) : "");
}

}  // namespace flagsweep

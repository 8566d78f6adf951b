#include "studies/trace/heat_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/report/terminal.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_hot_lines = 10;
constexpr std::size_t most_examples = 2;
constexpr double least_hot_share = 0.005;
/// A subtraction that cancels is exact, and so has no share, though it is the line to mend.
constexpr double many_bits = 4;

std::string bar_for(double share) {
    constexpr int cells = 10;
    std::string bar;
    for (long cell = 0; cell < std::lround(share * cells); ++cell) bar += "█";
    return bar.empty() && share >= least_hot_share ? "▏" : bar;
}

std::string share_text(const TracedLine& line) {
    if (!line.bits_lost) return "";
    return line.share > 0 && line.share < least_hot_share ? " <1%"
                                                          : fmt::format("{:3.0f}%", 100 * line.share);
}

std::string place_of(const TracedLine& line) {
    return line.file.empty() ? "code without lines" : fmt::format("line {}", line.number);
}

/// The most telling first.
std::vector<const TracedLine*> hot_lines(const TracedOutput& output) {
    std::vector<const TracedLine*> hot;
    for (const TracedLine& line : output.lines)
        if (line.is_first_nonfinite || line.share >= least_hot_share || line.bits_lost >= many_bits)
            hot.push_back(&line);
    std::ranges::stable_sort(hot, std::greater(), [](const TracedLine* line) {
        constexpr double bits_worth_all = 16;
        return std::pair(line->is_first_nonfinite, line->share + *line->bits_lost / bits_worth_all);
    });
    hot.resize(std::min(hot.size(), most_hot_lines));
    return hot;
}

std::string source_table(const TracedOutput& output, const std::vector<const TracedLine*>& hot) {
    std::vector<std::vector<std::string>> table;
    const TracedLine* previous = nullptr;
    for (const TracedLine& line : output.lines) {
        const auto is_near = [&](const TracedLine* other) {
            return other->file == line.file && std::abs(other->number - line.number) <= 2;
        };
        if (std::ranges::none_of(hot, is_near)) continue;
        if (previous == nullptr || previous->file != line.file)
            table.push_back({"  line", "share", "", "bits lost", line.file});
        else if (line.number > previous->number + 1)
            table.push_back({"   ..."});
        table.push_back({line.file.empty() ? "" : fmt::format("{:6}", line.number), share_text(line),
                         bar_for(line.share),
                         line.is_first_nonfinite ? "NaN / inf"
                         : line.bits_lost        ? fmt::format("{:9.1f}", *line.bits_lost)
                                                 : "",
                         (line.file.empty() ? place_of(line) : replace_all(line.source, "\t", "    ")) +
                             (line.part.empty() ? "" : "  [" + line.part + "]")});
        previous = &line;
    }
    return align_columns(table);
}

std::string output_listing(const TracedCase& traced, const TracedOutput& output) {
    const std::vector<const TracedLine*> hot = hot_lines(output);
    const bool has_nonfinite = !hot.empty() && hot.front()->is_first_nonfinite;
    std::string text = fmt::format("{}, {}: {} ", traced.planned->name, traced.variant, output.name);
    if (!output.rel_l2_err)
        text += "holds integers, which have no rounding error\n";
    else if (!output.notes.empty())
        text += fmt::format("has an unknown error, of which the shadow sees a rel_l2_err of {}\n",
                            figure(*output.rel_l2_err));
    else if (output.rel_l2_err == 0 && !has_nonfinite)
        text += "has no rounding error\n";
    else
        text += fmt::format("has a rel_l2_err of {}{}\n", figure(*output.rel_l2_err),
                            has_nonfinite ? " in its finite elements" : "");
    if (!hot.empty() && (has_nonfinite || output.rel_l2_err > 0)) {
        text += "\n" + source_table(output, hot) + "\n";
        for (const TracedLine* line : std::span(hot).first(std::min(hot.size(), most_examples)))
            if (!line->example.empty())
                text += wrapped(fmt::format("{} {}: {}",
                                            line->is_first_nonfinite ? "The first NaN or infinity is born in"
                                                                     : "The worst step of",
                                            place_of(*line), line->example),
                                "  ", "    ");
    }
    for (const std::string& note : output.notes) text += wrapped("note: " + note, "  ", "    ");
    return text + "\n";
}

}  // namespace

std::string heat_listing(const TracedCase& traced) {
    std::string text;
    for (const Diagnosis& bug : traced.bugs)
        text += wrapped(fmt::format("{} has a bug, which its true values share. {}: {}. {}",
                                    traced.planned->name, bug.cause, bug.evidence, bug.advice),
                        "", "    ") +
                "\n";
    if (!traced.failure.empty())
        text += wrapped(fmt::format("{}, {} cannot be traced: {}", traced.planned->name, traced.variant,
                                    traced.failure),
                        "", "    ") +
                "\n";
    for (const TracedOutput& output : traced.outputs) text += output_listing(traced, output);
    for (const std::string& note : traced.notes) text += wrapped("note: " + note, "", "    ");
    return traced.notes.empty() ? text : text + "\n";
}

}  // namespace flagsweep

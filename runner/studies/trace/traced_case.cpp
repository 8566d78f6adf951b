#include "studies/trace/traced_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "engine/tracing.hpp"
#include "studies/diagnose/second_opinion.hpp"
#include "toolchain/source/excerpt.hpp"

namespace flagsweep {
namespace {

constexpr int lines_of_context = 2;
constexpr double search_for_bugs_s = 0.25;

class SourceLines {
public:
    explicit SourceLines(const Case& planned) : planned_(planned) {}

    /// Without its source if the file is not at hand, or has no such line.
    TracedLine line_at(const std::string& traced_path, int number) {
        const File& file = file_for(traced_path);
        return {file.path, number, has(traced_path, number) ? file.lines[number - 1] : "", file.text};
    }

    bool has(const std::string& traced_path, int number) {
        return number >= 1 && number <= std::ssize(file_for(traced_path).lines);
    }

private:
    struct File {
        std::string path;
        Digest text;
        std::vector<std::string> lines;
    };

    const File& file_for(const std::string& traced_path) {
        const auto [entry, is_new] = files_.try_emplace(traced_path, File{traced_path});
        if (const auto found = is_new ? users_file(planned_, traced_path) : std::nullopt) {
            File& file = entry->second = {found->path, digest_of_origin(found->path, found->text)};
            std::istringstream text(found->text);
            for (std::string line; std::getline(text, line);)
                file.lines.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
        }
        return entry->second;
    }

    const Case& planned_;
    std::map<std::string, File> files_;
};

std::vector<TracedLine> lines_of(const TraceReport& report, const OutputTrace& output, SourceLines& sources) {
    std::map<std::tuple<std::string, int, std::string>, TracedLine> lines;
    std::set<std::pair<std::string, int>> traced;
    for (std::size_t index = 0; index < report.lines.size(); ++index) {
        const LineTrace& measured = report.lines[index];
        const bool is_first = output.first_nonfinite == index;
        if (measured.example.empty() && !is_first && !(output.shares[index] > 0)) continue;
        const auto& [file, number, column] = measured.position;
        TracedLine& line = lines[{file, number, measured.part}] = sources.line_at(file, number);
        line.part = measured.part;
        line.share = output.shares[index];
        line.bits_lost = measured.bits_lost;
        line.is_first_nonfinite = is_first;
        line.example = is_first || measured.example.empty() ? measured.nonfinite : measured.example;
        traced.emplace(file, number);
    }
    for (const auto& [file, number] : traced)
        for (int near = number - lines_of_context; near <= number + lines_of_context; ++near)
            if (!traced.contains({file, near}) && sources.has(file, near))
                lines.try_emplace({file, near, ""}, sources.line_at(file, near));
    std::vector<TracedLine> in_order;
    in_order.reserve(lines.size());
    for (auto& [place, line] : lines) in_order.push_back(std::move(line));
    return in_order;
}

}  // namespace

TracedCase trace_lines(Session& session, const Case& planned, const Variant& variant) {
    TracedCase traced{&planned, variant.label};
    Device& emulator = session.devices().front();
    try {
        const CaseData data(session.store(), planned);
        emulator.use(data.setup(planned, false));
        // Only this build is checked against the config's arguments.
        session.build(planned, variant);
        traced.bugs =
            SecondOpinion(session, emulator, planned, variant, search_for_bugs_s).faults_of_order(false);
        const TraceReport report = trace_case(session, &emulator, planned, variant, TraceGoal::attribute,
                                              session.settings().reference_timeout_s);
        SourceLines sources(planned);
        for (std::size_t index = 0; index < planned.outputs.size(); ++index) {
            const OutputTrace& output = report.outputs[index];
            traced.outputs.push_back({planned.outputs[index].name, output.rel_l2_err,
                                      lines_of(report, output, sources), output.notes});
        }
        traced.notes = report.notes;
        if (!report.is_complete())
            traced.notes.push_back(fmt::format("the shares come from a sample of {} of the {} blocks",
                                               report.blocks_covered, report.blocks));
    } catch (const VariantFailure& failure) {
        traced.failure =
            fmt::format("{} ({}){}", to_string(failure.status()), failure.what(),
                        failure.fault() == Fault::too_big_to_emulate
                            ? "; shrink the case with --set, or raise reference_timeout_s in [run]"
                            : "");
    }
    return traced;
}

}  // namespace flagsweep

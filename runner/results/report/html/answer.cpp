#include "results/report/html/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "results/analysis/wording.hpp"
#include "results/report/explanation.hpp"
#include "results/report/html/small_sheet.hpp"

namespace flagsweep::html {
namespace {

/// "NVIDIA H200 · NVRTC 13.0 · 2026-01-02 03:04 UTC"
std::string setting_of(const RunRecord& run) {
    std::string text;
    for (const auto& [name, value] : run.environment) {
        if (name == "device") text += value + " · ";
        if (name == "nvrtc") text += "NVRTC " + value + " · ";
    }
    std::string minute = run.started.substr(0, std::string_view("2026-01-02T03:04").size());
    std::ranges::replace(minute, 'T', ' ');
    return text + minute + " UTC";
}

/// What a reader must know before trusting the rest.
Sheet notices_sheet(const Results& results, const Rows& rows) {
    Lines lines;
    const auto notice = [&](std::string title, std::string text) {
        lines.push_back({std::move(title), std::move(text)});
    };
    if (const auto missing = missing_part(results)) notice(missing->title + '.', missing->text);
    if (!results.damaged_lines.empty())
        notice("The journal is damaged.",
               fmt::format("Left out: {}.", count_of(results.damaged_lines.size(), "incomplete line")));
    const auto is_suspect = [](const Row* row) { return !row->conditions.warning().empty(); };
    if (const auto first = std::ranges::find_if(rows, is_suspect); first != rows.end())
        notice("Some timings are suspect.",
               fmt::format("In {} ({}). None of them counts as a win.",
                           count_of(std::ranges::count_if(rows, is_suspect), "row"),
                           (*first)->conditions.warning()));
    if (std::ranges::count(rows, "emulator", &Row::backend) > 0)
        notice("Run on the emulator.", "It gives results, not speeds, so its rows have no times.");
    if (const auto unjudged =
            std::ranges::count_if(rows, [](const Row* row) { return !row->failed() && !row->error; });
        unjudged > 0)
        notice(fmt::format("No reference for {}.", count_of(unjudged, "row")),
               "A difference from the baseline there does not say which result is nearer the truth.");
    return small_sheet("notices", {"title", "text"}, std::move(lines));
}

Sheet statuses_sheet(const Rows& rows) {
    std::map<Status, std::size_t> counts;
    for (const Row* row : rows) ++counts[row->status];
    Lines lines;
    for (const auto& [status, count] : counts) lines.push_back({cell_of(status), cell_of(count)});
    return small_sheet("statuses", {"status", "rows"}, std::move(lines));
}

/// A flag's finding also has its figures, which the page shows before the words.
Sheet findings_sheet(const Analysis& analysis) {
    using F = Finding;
    std::unordered_map<const Row*, std::size_t> places;
    for (const Finding& finding : analysis.findings) places[finding.row] = 0;
    for (std::size_t index = 0; index < analysis.rows.size(); ++index) {
        if (const auto found = places.find(analysis.rows[index]); found != places.end())
            found->second = index;
    }
    // Where a count of NaNs takes the error's place, the words say it better than figures.
    const auto error = [](const Row& row) {
        return shown_error(row) == metric_of(row, default_metric) ? shown_error(row) : std::nullopt;
    };
    return sheet_of<F>(
        "findings", 0,
        {{{"row"}, [places](const F& finding) { return places.at(finding.row); }},
         {{"cause"},
          [](const F& finding) { return finding.effect ? finding.effect->setting : finding.cause; }},
         {{"meaning"},
          [](const F& finding) -> std::string_view {
              if (finding.effect)
                  return finding.effect->is_one_flag ? meaning_of(finding.effect->setting) : "";
              return finding.diagnosis != nullptr ? meaning_of(finding.cause) : "";
          }},
         {{"detail"},
          [](const F& finding) {
              return finding.effect || finding.diagnosis != nullptr
                         ? fmt::to_string(fmt::join(finding.details, " "))
                         : fmt::format("{}. {}", finding.headline, fmt::join(finding.details, " "));
          }},
         {{"is_serious"}, [](const F& finding) { return finding.harm < Harm::variation; }},
         {{"only_with"}, &F::effect, &Effect::only_with},
         {{"error_before"}, &F::effect, &Effect::from, error},
         {{"error_after"}, &F::effect, &Effect::to, error},
         {{"distance"}, &F::effect, [](const Effect& effect) { return std::get<double>(harm_of(effect)); }},
         {{"speed"}, &F::effect, &Effect::speed},
         {{"speedup"}, &F::effect, &Effect::speedup, &Speedup::ratio}},
        analysis.findings);
}

std::string without_defines(const Row& row) {
    constexpr std::string_view define = "define.";
    std::string command = row.compile_with + ' ';
    for (const auto& [axis, value] : row.axes) {
        if (!axis.starts_with(define)) continue;
        const std::string word =
            ' ' + quoted_for_shell(fmt::format("-D{}={}", axis.substr(define.size()), value));
        if (const std::size_t at = command.find(word + ' '); at != std::string::npos)
            command.erase(at, word.size());
    }
    return std::string(trim(command));
}

/// The one that builds the variant to set, in every case; empty if there is none.
std::string command_for_all(const Analysis& analysis) {
    if (analysis.answer.to_set == nullptr) return "";
    const Row& chosen = *analysis.answer.to_set;
    std::string command = without_defines(chosen);
    const bool suits_all = std::ranges::all_of(analysis.rows, [&](const Row* row) {
        return row->variant != chosen.variant || without_defines(*row) == command;
    });
    return suits_all ? command : "";
}

Sheet statements_sheet(const Answer& answer) {
    Lines lines;
    for (const auto& [kernel, statements] : answer.kernels) {
        for (const auto& [topic, text] : statements) lines.push_back({kernel, cell_of(topic), text});
    }
    return small_sheet("statements", {"kernel", "topic", "text"}, std::move(lines));
}

Sheet limits_sheet(const Analysis& analysis) {
    Lines lines;
    for (const std::string& text : analysis.answer.limits) lines.push_back({text});
    return small_sheet("limits", {"text"}, std::move(lines));
}

Sheet inputs_sheet(const Rows& rows) {
    std::unordered_set<std::string_view> cases;
    Lines lines;
    for (const Row* row : rows) {
        if (!row->inputs.empty() && cases.insert(row->case_name).second)
            lines.push_back({row->case_name, row->inputs});
    }
    return small_sheet("inputs", {"case", "inputs"}, std::move(lines));
}

Sheet run_sheet(const RunRecord& run, const Analysis& analysis) {
    const NamedTexts facts{
        {"name", std::filesystem::path(run.config_path).stem()},
        {"setting", setting_of(run)},
        {"headline", analysis.answer.headline},
        {"compile_with", command_for_all(analysis)},
        {"variant_to_set", analysis.answer.to_set != nullptr ? analysis.answer.to_set->variant : ""},
        {"started", run.started},
        {"config_path", run.config_path},
        {"config_text", run.config_text},
        {"settings", fmt::to_string(fmt::join(run.settings, "  "))}};
    std::vector<std::string> keys;
    Lines lines(1);
    for (const auto& [key, text] : facts) {
        keys.push_back(key);
        lines.front().emplace_back(text);
    }
    return small_sheet("run", keys, std::move(lines));
}

Sheet environment_sheet(const RunRecord& run) {
    Lines lines;
    for (const auto& [name, value] : run.environment) lines.push_back({name, value});
    return small_sheet("environment", {"name", "value"}, std::move(lines));
}

}  // namespace

std::vector<Sheet> answer_sheets(const Results& results, const Analysis& analysis) {
    const RunRecord& run = results.run.value();
    return {run_sheet(run, analysis),          notices_sheet(results, analysis.rows),
            statuses_sheet(analysis.rows),     findings_sheet(analysis),
            statements_sheet(analysis.answer), limits_sheet(analysis),
            inputs_sheet(analysis.rows),       environment_sheet(run)};
}

}  // namespace flagsweep::html

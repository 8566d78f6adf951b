#include "results/report/workbook/about_sheets.hpp"

#include <fmt/format.h>

#include "results/report/explanation.hpp"

namespace flagsweep {
namespace {

using TextLines = std::vector<std::vector<std::string>>;

Sheet text_sheet(std::string name, std::vector<Heading> columns, TextLines lines) {
    Sheet sheet{
        .name = std::move(name), .columns = std::move(columns), .key_columns = 1, .rows = lines.size()};
    sheet.is_for_reading = true;
    sheet.cell = [lines = std::move(lines)](std::size_t row, std::size_t column) {
        return lines[row][column];
    };
    return sheet;
}

std::string shading_text(Shading shading) {
    return shading == Shading::lower_is_better
               ? " White is the baseline's; blue is less, and full orange four times as much or more."
               : " White is the baseline's; orange is slower, and full blue twice as fast or more. Grey "
                 "italics mark a suspect timing.";
}

}  // namespace

Sheet answer_sheet(const Results& results, const Analysis& analysis) {
    TextLines lines{{"", "in short", analysis.answer.headline}};
    if (const auto notice = missing_part(results))
        lines.push_back({"", "note", notice->title + ": " + notice->text});
    for (const auto& [kernel, statements] : analysis.answer.kernels) {
        for (const auto& [topic, text] : statements)
            lines.push_back({kernel, std::string(to_string(topic)), text});
    }
    for (const Finding& finding : analysis.findings)
        lines.push_back({finding.row->kernel, "finding",
                         fmt::format("{}. {}", finding.headline, fmt::join(finding.details, " "))});
    for (const std::string& limit : analysis.answer.limits) lines.push_back({"", "not shown", limit});
    return text_sheet("answer", {{"kernel"}, {"topic", ColumnKind::word}, {"answer", ColumnKind::prose}},
                      std::move(lines));
}

Sheet environment_sheet(const Results& results) {
    const RunRecord& run = results.run.value();
    TextLines lines{{"started", run.started}};
    if (const auto notice = missing_part(results)) lines.push_back({"missing", notice->text});
    if (!run.shard.empty()) lines.push_back({"shard", run.shard});
    lines.push_back({"config", run.config_path});
    for (const std::string& setting : run.settings) lines.push_back({"set", setting});
    for (const auto& [name, value] : run.environment) lines.push_back({name, value});
    return text_sheet("environment", {{"name"}, {"value"}}, std::move(lines));
}

Sheet legend_sheet(const std::vector<Sheet>& sheets) {
    TextLines lines;
    for (const Sheet& sheet : sheets) {
        for (std::size_t column = 0; column < sheet.columns.size(); ++column) {
            const bool is_matrix_cell = sheet.shading != Shading::none && column >= sheet.key_columns;
            std::string meaning = sheet.columns[column].meaning;
            std::erase(meaning, '`');
            if (is_matrix_cell) {
                lines.push_back({sheet.name, "the others", meaning + shading_text(sheet.shading)});
                break;
            }
            lines.push_back({sheet.name, sheet.columns[column].key, meaning});
        }
    }
    return text_sheet("legend", {{"table"}, {"column"}, {"meaning", ColumnKind::prose}}, std::move(lines));
}

}  // namespace flagsweep

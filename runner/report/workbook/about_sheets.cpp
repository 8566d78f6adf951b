#include "report/workbook/about_sheets.hpp"

#include "model/text.hpp"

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

Sheet environment_sheet(const Results& results) {
    const RunRecord& run = results.run.value();
    TextLines lines{{"started", run.started}};
    if (const std::size_t pending = results.pending(); pending > 0)
        lines.push_back({"unfinished", count_of(pending, "variant") + " not measured yet"});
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

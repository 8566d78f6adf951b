#include "studies/blame/account.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/report/result_sheets.hpp"
#include "results/report/study_table.hpp"
#include "results/report/terminal.hpp"
#include "studies/blame/edits.hpp"

namespace flagsweep {
namespace {

std::string flag_names(const Culprit& culprit) {
    std::vector<std::string_view> names;
    names.reserve(culprit.sites.size());
    for (const Site& site : culprit.sites) names.push_back(math_flags[site.flag].column);
    return fmt::to_string(fmt::join(names, " "));
}

const std::string& output_name(const Blame& blame, const Limit& limit) {
    return blame.planned->outputs[limit.output].name;
}

/// The limits worth showing: those that the worse side misses, or else the one that it comes nearest to.
std::vector<Limit> shown_limits(const Blame& blame) {
    const Reading& reading =
        blame.goal.worst_of(blame.variant_is_better ? blame.baseline_runs : blame.variant_runs);
    std::vector<Limit> limits = blame.goal.limits;
    std::erase_if(limits, [&](const Limit& limit) { return limit.is_met_by(reading); });
    if (limits.empty()) limits.push_back(blame.goal.worst_for(reading));
    return limits;
}

std::string speed_text(const std::optional<Speedup>& speedup) {
    if (!speedup) return "";
    const bool has_interval = speedup->low && speedup->high && speedup->low != speedup->high;
    return fmt::format("{:.2f}x", speedup->ratio) +
           (has_interval ? fmt::format(" ({:.2f} to {:.2f})", *speedup->low, *speedup->high) : "");
}

std::string figures_table(const Blame& blame) {
    const std::vector<Limit> limits = shown_limits(blame);
    std::vector<std::vector<std::string>> lines{{""}, {"  goal"}};
    for (const Limit& limit : limits) {
        lines[0].push_back(fmt::format("{}: {}", output_name(blame, limit), limit.column));
        lines[1].push_back(fmt::format("{:.4g} ({})", limit.most, limit.origin));
    }
    if (blame.real_baseline.timing) lines[0].insert(lines[0].end(), {"time", "speed"});
    const auto add = [&](const std::string& name, const Measurement& measurement,
                         const std::vector<Reading>& runs) {
        std::vector<std::string>& cells = lines.emplace_back(1, "  " + name);
        for (const Limit& limit : limits) {
            const auto value = worst_value(runs, limit.output, limit.column);
            cells.push_back(value ? fmt::format("{:.4g}", *value) : "");
            if (value && runs.size() > 1) cells.back() += fmt::format(" (the worst of {} runs)", runs.size());
        }
        if (measurement.timing)
            cells.insert(cells.end(), {fmt::format("{:.1f} us", measurement.timing->median_us),
                                       speed_text(measurement.speedup)});
    };
    add("baseline", blame.real_baseline, blame.baseline_runs);
    add("variant", blame.real_variant, blame.variant_runs);
    if (blame.verdict == Blame::Verdict::found) add("mixed", blame.mixed, {reading_of(blame.mixed)});
    return align_columns(lines);
}

std::string culprit_table(const Blame& blame) {
    std::vector<std::vector<std::string>> lines;
    lines.reserve(blame.culprits.size());
    for (const Culprit& culprit : blame.culprits)
        lines.push_back({"  " + short_name(culprit.line), flag_names(culprit), culprit.source});
    std::string text = align_columns(lines);
    for (const Culprit& culprit : blame.culprits) {
        if (culprit.line.inferred)
            text += fmt::format(
                "  The compiler moved the code at fault and dropped its line: it is on {}, or feeds that "
                "line.\n",
                short_name(culprit.line));
    }
    return text;
}

std::string findings(const Blame& blame) {
    const bool several = blame.culprits.size() > 1;
    std::string text = fmt::format("{} to blame, of {} that the flags change\n\n{}\n{}\n",
                                   count_of(blame.culprits.size(), "line"), blame.lines_searched,
                                   culprit_table(blame), figures_table(blame));
    text += fmt::format("The mixed program is the {} with {} as in the {}. {} built and run.\n",
                        blame.fast_name(), several ? "those lines" : "that line", blame.precise_name(),
                        count_of(blame.mixes_run, "mixed program"));
    if (several)
        text += blame.is_smallest ? "No smaller set of lines reaches the goal.\n"
                                  : "None of the lines can be left out, but another set may be smaller.\n";
    if (blame.mixes_reproduce == true)
        text += "The all-precise and all-fast mixes reproduce the baseline and the variant bit for bit.\n";
    if (!blame.mixed.timing) text += "The speed that it keeps can be measured only on a GPU.\n";
    text += "\nTo get the mixed program:\n";
    for (const std::string& step : edits_for(blame)) text += "  " + step + "\n";
    return text;
}

std::string acquittal(const Blame& blame) {
    std::uint64_t changed = 0;
    for (const MeasuredOutput& output : blame.real_variant.outputs)
        changed += output.judgement.difference.value_or(Difference{}).count;
    const std::string text = fmt::format("nothing to blame: {}\n\n{}\n", blame.reason, figures_table(blame));
    if (changed == 0) return text + "It gives the baseline's bits.\n";
    return text + fmt::format(
                      "It differs from the baseline in {}; tolerance = {{ diff_count = 0 }} blames any "
                      "difference.\n",
                      count_of(changed, "element"));
}

std::string full_path_of(const SourceLine& line) {
    return line.file.empty() ? "" : std::filesystem::absolute(line.file).string();
}

struct BlameRow {
    const Blame* blame;
    const Culprit* culprit;
};

/// The error and time of one of a row's programs, under `prefix`.
void add_figure_columns(std::vector<Column<BlameRow>>& columns, const std::string& prefix, const char* whose,
                        const Measurement& (*program)(const BlameRow&)) {
    const auto heading = [&](const std::string& key) {
        const Heading& plain = result_column(key).heading;
        return Heading{prefix + key, plain.kind, fmt::format("{} {}", plain.meaning, whose)};
    };
    for (const std::string key :
         {"rel_l2_err", "max_abs_err", "max_ulp", "nonfinite_mismatches", "diff_count"})
        columns.emplace_back(heading(key), [=](const BlameRow& row) {
            return Limit{row.culprit->missed.output, key}.value_in(reading_of(program(row)));
        });
    columns.emplace_back(heading("time_us"), program, &Measurement::timing, &Timing::median_us);
    columns.emplace_back(heading("speedup"), program, &Measurement::speedup, &Speedup::ratio);
}

/// What the lines were found with, by which the report tells whether they still hold.
void add_origin_columns(std::vector<Column<BlameRow>>& columns, std::string_view config_text) {
    using enum ColumnKind;
    using R = const BlameRow&;
    const auto result_id = [](Measurement Blame::*program) {
        return [=](R row) {
            return (row.blame->*program).outputs.at(row.culprit->missed.output).judgement.result_id;
        };
    };
    columns.insert(
        columns.end(),
        {{{"full_path", name, "The file's absolute path."},
          [](R row) { return full_path_of(row.culprit->line); }},
         {{"file_id", name, "Equal where the file's text is equal."},
          [](R row) { return text_id(row.culprit->file_text); }},
         {{"config_id", name, "Equal where the config's text is equal."},
          [id = text_id(config_text)](R) { return id; }},
         {{"variant_result_id", name, "The variant's `result_id`."}, result_id(&Blame::real_variant)},
         {{"baseline_result_id", name, "The baseline's `result_id`."}, result_id(&Blame::real_baseline)},
         {{"better", word,
           "Which of `baseline` and `variant` reaches the goal. Precise means as in this one."},
          [](R row) { return row.blame->precise_name(); }}});
}

std::vector<Column<BlameRow>> blame_columns() {
    using enum ColumnKind;
    using R = const BlameRow&;
    std::vector<Column<BlameRow>> columns{
        {result_column("kernel").heading, [](R row) { return row.blame->planned->kernel->name; }},
        {result_column("case").heading, [](R row) { return row.blame->planned->name; }},
        {result_column("variant").heading, [](R row) { return row.blame->variant->label; }},
        {{"file", name, "The line's file."}, [](R row) { return row.culprit->line.file; }},
        {{"line", count, "The line's number."},
         [](R row) { return row.culprit->line.file.empty() ? Cell{} : cell_of(row.culprit->line.number); }},
        {{"source", prose, "The line's text."}, [](R row) { return row.culprit->source; }},
        {{"flag", name, "The flags that harm it."}, [](R row) { return flag_names(*row.culprit); }},
        {{"output", name, "The output that the line harms most."},
         [](R row) { return output_name(*row.blame, row.culprit->missed); }}};
    add_figure_columns(columns, "", "With this line precise and no other.",
                       [](R row) -> const Measurement& { return row.culprit->alone; });
    add_figure_columns(columns, "mixed_", "With all the case's blamed lines precise.",
                       [](R row) -> const Measurement& { return row.blame->mixed; });
    add_figure_columns(columns, "variant_", "Of the variant.",
                       [](R row) -> const Measurement& { return row.blame->real_variant; });
    add_figure_columns(columns, "baseline_", "Of the baseline.",
                       [](R row) -> const Measurement& { return row.blame->real_baseline; });
    columns.insert(
        columns.end(),
        {{{"line_inferred", truth,
           "The compiler dropped the code's line, so this is the line that uses its result."},
          [](R row) { return row.culprit->line.inferred; }},
         {{"mixes_reproduce", truth, "The all-precise and all-fast mixes gave the real builds' bits."},
          [](R row) { return row.blame->mixes_reproduce; }},
         {{"mixes_run", count, "Distinct mixed programs that ran for the case."},
          [](R row) { return row.blame->mixes_run; }},
         {{"edit", prose, "What to write on the line."},
          [](R row) { return edit_for(*row.culprit, *row.blame); }}});
    return columns;
}

}  // namespace

std::string describe_blame(const Blame& blame) {
    std::string text = fmt::format("{}, {}: ", blame.planned->name, blame.variant->label);
    for (const Diagnosis& bug : blame.bugs)
        text += fmt::format(
            "the kernel has a bug, and its results mean little until that is mended\n\n  {}: {}\n  {}\n\n",
            bug.cause, bug.evidence, bug.advice);
    if (blame.variant_is_better)
        text += "the variant is closer to the reference than the baseline, which misses the goal; ";
    switch (blame.verdict) {
        case Blame::Verdict::found: text += findings(blame); break;
        case Blame::Verdict::nothing_to_blame: text += acquittal(blame); break;
        case Blame::Verdict::failed:
        case Blame::Verdict::unexplained:
            text += fmt::format("no line can be blamed: {}\n", blame.reason);
            if (!blame.goal.limits.empty()) text += "\n" + figures_table(blame);
    }
    std::set<std::string> said;
    for (const std::string& note : blame.notes) {
        if (said.insert(note).second) text += (said.size() == 1 ? "\nnote: " : "note: ") + note + "\n";
    }
    return text;
}

void store_blame(const Blame& blame, const std::filesystem::path& table, std::string_view config_text,
                 CsvDialect dialect) {
    std::vector<Column<BlameRow>> columns = blame_columns();
    add_origin_columns(columns, config_text);
    std::vector<BlameRow> rows;
    rows.reserve(blame.culprits.size());
    for (const Culprit& culprit : blame.culprits) rows.push_back({&blame, &culprit});
    update_study_table(table, sheet_of("blame", 0, std::move(columns), rows), "flag",
                       blame.verdict != Blame::Verdict::failed
                           ? std::optional(CaseAndVariant{blame.planned->name, blame.variant->label})
                           : std::nullopt,
                       dialect);
}

}  // namespace flagsweep

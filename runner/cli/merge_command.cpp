#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/conclusion.hpp"
#include "engine/judge.hpp"
#include "results/journal/merge.hpp"
#include "studies/sweep/saved_outputs.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_gap_lines = 20;

std::vector<ShardResults> read_shards(const std::vector<std::string>& folders) {
    std::vector<ShardResults> shards;
    for (const std::filesystem::path folder : folders) {
        // A task that was stopped before its first record leaves a folder, and its cases show as missing.
        const bool never_started = std::filesystem::is_directory(folder) && !has_run(folder);
        if (never_started) {
            remark(fmt::format("note: '{}' holds no run", folder.string()));
            continue;
        }
        shards.push_back({folder, read_results(folder)});
        note(damage_note(folder, shards.back().results.damaged_lines));
    }
    if (shards.empty()) throw InputError("none of these folders holds a run");
    return shards;
}

/// Rows that the folder already holds are not stored twice.
void store_merged(Results merged, Journal& journal) {
    journal.recall(merged.run->keys);
    const Results& held = journal.results();
    for (const std::string& key : merged.run->keys) {
        const bool is_held = held.rows_by_key.contains(key);
        if (!merged.rows_by_key.contains(key)) {
            // What an earlier merge stored under this key must not stand in for rows that are missing now.
            if (is_held) merged.run->withdrawn.push_back(key);
            continue;
        }
        RowsRecord record = merged.record_of(key);
        merged.rows_by_key.erase(key);
        if (!is_held || encode_record(held.record_of(key)) != encode_record(record))
            journal.append(std::move(record));
    }
    journal.append(std::move(*merged.run));
    journal.sync();
}

void gather_saved_outputs(const Rows& rows, const CommandLine& line) {
    const std::filesystem::path into = output_folder(line) / "outputs";
    remove_damaged_outputs(into);
    for (const std::filesystem::path folder : line.folders) {
        if (!std::filesystem::is_directory(folder / "outputs")) continue;
        std::filesystem::create_directories(into);
        for (const Row* row : rows) {
            if (!is_identifier(row->result_id)) continue;
            const auto source = saved_output_path(folder / "outputs", row->result_id);
            const auto copy = saved_output_path(into, row->result_id);
            if (!std::filesystem::exists(copy) && is_saved_whole(source))
                replace_file(copy, read_file(source, {}));
        }
    }
}

void name_gaps(const std::vector<Gap>& gaps) {
    std::vector<std::string> shards;
    for (std::size_t index = 0; index < gaps.size(); ++index) {
        const Gap& gap = gaps[index];
        if (index < most_gap_lines)
            show(fmt::format("missing: {} of {} of {}\n", gap.missing, count_of(gap.total, "variant"),
                             gap.case_name));
        if (!gap.shard.empty() && std::ranges::count(shards, gap.shard) == 0) shards.push_back(gap.shard);
    }
    if (gaps.size() > most_gap_lines)
        show(fmt::format("missing: rows of {}\n", count_of(gaps.size() - most_gap_lines, "more case")));
    for (const std::string& shard : shards)
        show(fmt::format("shard {0} is absent or unfinished: run it with --shard {0}, and merge again\n",
                         shard));
}

}  // namespace

ExitStatus merge_command(const CommandLine& line) {
    Merged merged = merge_shards(read_shards(line.folders));
    for (const std::string& text : merged.notes) note(text);
    Journal journal(output_folder(line));
    store_merged(std::move(merged.results), journal);
    const Results& results = journal.results();
    gather_saved_outputs(results.rows(), line);
    write_reports(results, output_folder(line), line.report, ReportStage::complete);
    const ExitStatus status = conclude(results.rows(), *results.run, line);
    name_gaps(merged.gaps);
    return merged.gaps.empty() ? status : rows_failed;
}

}  // namespace flagsweep

#include "fuzz/targets/targets.hpp"
#include "results/journal/merge.hpp"

namespace flagsweep::fuzz {
namespace {

/// Empty for a damaged line.
std::string rewritten(std::string_view line) {
    const auto record = decode_record(line, {"journal.jsonl", 1});
    return record ? std::visit([](const auto& kind) { return encode_record(kind); }, *record) : "";
}

void read_and_merge(const std::filesystem::path& folder) {
    const Results results = read_results(folder);
    require(results.run && results.pending() <= results.run->keys.size(), "only a run's keys are pending");
    const Merged merged = merge_shards({{folder, results}, {folder, results}});
    require(merged.results.rows().size() == results.rows().size(),
            "merging a run with itself changes nothing");
}

}  // namespace

void journal(std::string_view input) {
    accepted<InputError>([&] {
        const std::string line = rewritten(input.substr(0, input.find('\n')));
        require(rewritten(line) == line, "a record that was read can be written and read again, unchanged");
    });
    accepted<InputError>([&] { read_and_merge(scratch_file("journal.jsonl", input).parent_path()); });
}

}  // namespace flagsweep::fuzz

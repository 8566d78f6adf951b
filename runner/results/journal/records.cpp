#include "results/journal/records.hpp"

#include "model/shard.hpp"

namespace flagsweep {

std::vector<std::string> own_keys(const RunRecord& run) {
    if (run.cases.empty()) return run.keys;
    const Shard shard = parse_shard(run.shard).value_or(Shard{});
    std::vector<std::string> own;
    auto first = run.keys.begin();
    std::size_t dealt = 0;
    for (const CaseRecord& listed : run.cases) {
        const auto end = first + static_cast<std::ptrdiff_t>(listed.keys);
        if (listed.selected && shard.has(dealt++)) own.insert(own.end(), first, end);
        first = end;
    }
    return own;
}

}  // namespace flagsweep

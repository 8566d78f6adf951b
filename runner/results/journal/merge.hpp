#pragma once

#include "results/journal/journal.hpp"

namespace flagsweep {

struct ShardResults {
    std::filesystem::path folder;
    Results results;
};

/// A case that no shard has finished.
struct Gap {
    std::string case_name;
    std::size_t missing = 0;
    std::size_t total = 0;
    std::string shard;  // "2/4", whose case it is; empty unless all were split alike
};

struct Merged {
    Results results;
    std::vector<Gap> gaps;
    /// Differences between the shards' machines that do not keep their rows apart.
    std::vector<std::string> notes;
};

/// Takes each case from one shard, the one that has most of it, so that a baseline and its variants come
/// from one device. Throws InputError, naming the difference, unless all are of one sweep.
Merged merge_shards(std::vector<ShardResults> shards);

}  // namespace flagsweep

#include "results/journal/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "model/shard.hpp"

namespace flagsweep {
namespace {

/// Rows from machines that differ in one of these do not belong in one table.
constexpr std::array decisive_facts{"flagsweep", "backend", "device", "architecture", "nvrtc"};

[[noreturn]] void refuse_merging(const ShardResults& first, const ShardResults& other,
                                 const std::string& why) {
    throw InputError({journal_path(other.folder)},
                     fmt::format("this is not the sweep in '{}': {}", first.folder.string(), why));
}

void require_same_cases(const ShardResults& first, const ShardResults& other) {
    const auto& wanted = first.results.run->cases;
    const auto& found = other.results.run->cases;
    if (found.empty())
        throw InputError({journal_path(other.folder)},
                         "an earlier flagsweep made this run, and did not record what merging needs");
    for (std::size_t index = 0; index < std::min(wanted.size(), found.size()); ++index) {
        if (found[index].name != wanted[index].name)
            refuse_merging(first, other,
                           fmt::format("it has the case '{}' where that has '{}'", found[index].name,
                                       wanted[index].name));
        if (found[index].inputs != wanted[index].inputs)
            refuse_merging(first, other,
                           fmt::format("the inputs of '{}' differ (source, headers, data, seed, flags or "
                                       "another setting)",
                                       found[index].name));
    }
    if (found.size() != wanted.size())
        refuse_merging(first, other, fmt::format("it has {} cases, not {}", found.size(), wanted.size()));
}

/// The cases' `inputs` were digested before anything was compiled, and so lack these.
void join_late_headers(const ShardResults& first, const ShardResults& other, NamedTexts& joined) {
    for (const auto& [path, digest] : other.results.run->late_headers) {
        const auto known = std::ranges::find(joined, path, &NamedTexts::value_type::first);
        if (known == joined.end())
            joined.emplace_back(path, digest);
        else if (known->second != digest)
            refuse_merging(first, other, fmt::format("the inputs differ in the header '{}'", path));
    }
}

/// The merged run's environment lists every value that the shards had.
void join_environments(const ShardResults& first, const ShardResults& other, Merged& merged) {
    NamedTexts& joined = merged.results.run->environment;
    for (const auto& [name, value] : other.results.run->environment) {
        const auto known = std::ranges::find(joined, name, &NamedTexts::value_type::first);
        if (known == joined.end()) {
            joined.emplace_back(name, value);
        } else if (("; " + known->second + "; ").find("; " + value + "; ") == std::string::npos) {
            if (std::ranges::count(decisive_facts, name) > 0)
                refuse_merging(first, other,
                               fmt::format("its {} is '{}', not '{}'", name, value, known->second));
            merged.notes.push_back(fmt::format("in '{}', {} is '{}', not '{}'", other.folder.string(), name,
                                               value, known->second));
            known->second += "; " + value;
        }
    }
}

/// What one shard has of one case.
struct Offer {
    Results* results = nullptr;
    std::span<const std::string> keys;
    std::size_t present = 0;
    std::size_t final = 0;  // not waiting for a better machine
    bool is_own = false;    // its latest run took the case on, so the rows are no leftovers

    Offer(Results& from, std::span<const std::string> its_keys, bool own)
        : results(&from), keys(its_keys), is_own(own) {
        for (const std::string& key : keys) {
            const auto found = from.rows_by_key.find(key);
            if (found == from.rows_by_key.end()) continue;
            ++present;
            if (std::ranges::count(found->second, Fault::machine, &Row::fault) == 0) ++final;
        }
    }

    /// Among equals, the later run wins.
    auto rank() const { return std::tie(present, final, is_own, results->run->started); }
};

void take_case(const CaseRecord& listed, const Offer& offer, Results& merged) {
    merged.run->cases.push_back({listed.name, listed.inputs, offer.keys.size(), listed.selected});
    for (const std::string& key : offer.keys) {
        merged.run->keys.push_back(key);
        merged.rows_by_key.insert(offer.results->rows_by_key.extract(key));
        merged.provenance.insert(offer.results->provenance.extract(key));
    }
}

/// Into how many parts all were split; 0 if they were not split alike.
std::size_t common_split(const std::vector<ShardResults>& shards) {
    std::set<std::size_t> counts;
    for (const ShardResults& shard : shards)
        counts.insert(parse_shard(shard.results.run->shard).value_or(Shard{0, 0}).count);
    return counts.size() == 1 ? *counts.begin() : 0;
}

}  // namespace

Merged merge_shards(std::vector<ShardResults> shards) {
    const RunRecord& first = *shards.front().results.run;
    Merged merged{.results = {.run = RunRecord{.started = first.started,
                                               .config_path = first.config_path,
                                               .config_text = first.config_text,
                                               .settings = first.settings,
                                               .gates = first.gates}}};
    std::vector<std::set<std::string>> taken_on;
    for (ShardResults& shard : shards) {
        shard.results.drop_outdated();
        const std::vector<std::string> own = own_keys(*shard.results.run);
        taken_on.emplace_back(own.begin(), own.end());
        require_same_cases(shards.front(), shard);
        join_late_headers(shards.front(), shard, merged.results.run->late_headers);
        join_environments(shards.front(), shard, merged);
        merged.results.run->started = std::min(merged.results.run->started, shard.results.run->started);
    }
    const std::size_t split = common_split(shards);
    std::vector<std::size_t> next_key(shards.size());
    std::size_t dealt = 0;
    for (std::size_t index = 0; index < first.cases.size(); ++index) {
        CaseRecord listed = first.cases[index];
        std::vector<Offer> offers;
        for (std::size_t shard = 0; shard < shards.size(); ++shard) {
            Results& results = shards[shard].results;
            const CaseRecord& own = results.run->cases[index];
            const auto keys = std::span(results.run->keys).subspan(next_key[shard], own.keys);
            offers.emplace_back(results, keys, !keys.empty() && taken_on[shard].contains(keys.front()));
            next_key[shard] += own.keys;
            listed.selected = listed.selected || own.selected;
        }
        const Offer& best = *std::ranges::max_element(offers, {}, &Offer::rank);
        take_case(listed, best, merged.results);
        if (!listed.selected) continue;
        if (best.present < best.keys.size())
            merged.gaps.push_back({listed.name, best.keys.size() - best.present, best.keys.size(),
                                   split > 0 ? to_string(Shard{dealt % split, split}) : ""});
        ++dealt;
    }
    return merged;
}

}  // namespace flagsweep

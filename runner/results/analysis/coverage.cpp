#include "results/analysis/coverage.hpp"

#include <fmt/core.h>

#include <map>

#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {

std::vector<std::string> coverage_of(const Rows& rows) {
    double covered = 0;
    double blocks = 0;
    std::size_t cases = 0;
    std::size_t skipped = 0;
    FirstSeen cut_short;
    std::map<std::string, std::string> obstacles;  // by kernel
    for (const Row* row : rows) {
        if (!row->traced) continue;
        const Coverage& coverage = *row->traced;
        ++cases;
        covered += static_cast<double>(coverage.blocks);
        blocks += static_cast<double>(coverage.of);
        skipped += coverage.of == 0 ? 1 : 0;
        if (coverage.is_complete() || row->has_bug()) continue;
        if (coverage.obstacle.empty())
            cut_short.index_of(row->kernel);
        else
            obstacles.try_emplace(row->kernel, coverage.obstacle);
    }
    std::vector<std::string> limits;
    if (cases > skipped || !cut_short.names().empty()) {
        std::string text =
            covered == blocks && skipped == 0
                ? std::string("the search for bugs covered every block")
                : fmt::format("the search for bugs covered {:.0f} of {:.0f} blocks", covered, blocks);
        if (skipped == cases)
            text = "there was no search for bugs";
        else if (skipped > 0)
            text += fmt::format(" in {} of the {}", cases - skipped, count_of(cases, "case"));
        if (!cut_short.names().empty())
            text += fmt::format("; for more of {}, set diagnosis_budget_s in [run]",
                                listed(cut_short.names(), 3));
        limits.push_back(std::move(text));
    }
    for (const auto& [kernel, obstacle] : obstacles)
        limits.push_back(
            fmt::format("the emulator could not search all of {} for bugs: {}", kernel, obstacle));
    return limits;
}

}  // namespace flagsweep

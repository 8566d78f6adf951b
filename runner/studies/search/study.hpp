#pragma once

#include <atomic>
#include <filesystem>

#include "cases/toml/plan/open_case.hpp"
#include "cases/toml/plan/plan.hpp"
#include "results/report/csv.hpp"
#include "studies/search/options.hpp"

namespace flagsweep {

struct SearchObserver {
    std::function<void(const std::string&)> show;
    std::function<void(const std::string&)> note;
    /// The share of all the work that is done, and what goes on.
    std::function<void(double, const std::string&)> progress;
    /// Once another thread sets it, the search stores what it has and ends.
    std::atomic<bool> is_interrupted = false;
};

/// Looks for the inputs on which variants differ most from the baseline, or from the reference.
class SearchStudy {
public:
    /// Throws InputError.
    SearchStudy(const Config& config, const std::vector<std::string>& kernels, SearchOptions options);

    /// Writes search.csv and worst.toml in `folder`. Returns whether every search ran to its end.
    bool run(const std::string& backend, const std::filesystem::path& folder, CsvDialect dialect,
             const SearchObserver& observer) const;

private:
    const Config& config_;
    SearchOptions options_;
    Plan plan_;
    std::vector<OpenCase> cases_;
};

}  // namespace flagsweep

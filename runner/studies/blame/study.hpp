#pragma once

#include "cases/toml/plan/plan.hpp"
#include "results/report/csv.hpp"
#include "studies/blame/blame.hpp"

namespace flagsweep {

/// One variant of one kernel, in each of its cases.
class BlameStudy {
public:
    /// `variant` is a label, or options as typed for nvcc. Throws InputError.
    BlameStudy(const Config& config, const std::vector<std::string>& kernels, const std::string& variant);

    const Variant& variant() const { return variant_; }
    bool is_among_variants() const;

    /// Adds each case's lines to `table`, and shows its account. Returns whether every search gave an answer.
    bool run(const std::string& backend, const std::filesystem::path& table, CsvDialect dialect,
             const std::function<void(const std::string&)>& show) const;

private:
    const Config& config_;
    Plan plan_;
    std::vector<const Case*> cases_;
    Variant variant_;
};

}  // namespace flagsweep

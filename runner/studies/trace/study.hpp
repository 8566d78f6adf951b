#pragma once

#include "cases/toml/plan/plan.hpp"
#include "results/report/csv.hpp"

namespace flagsweep {

/// One variant of the chosen kernels, in each of their cases, on the emulator.
class TraceStudy {
public:
    /// `variant` is a label, options as typed for nvcc, or empty for each kernel's baseline. Throws
    /// InputError.
    TraceStudy(const Config& config, const std::vector<std::string>& kernels, const std::string& variant);

    /// Adds each case's lines to `table`, and shows them. Returns whether every case could be traced.
    bool run(const std::filesystem::path& table, CsvDialect dialect,
             const std::function<void(const std::string&)>& show) const;

private:
    const Config& config_;
    Plan plan_;
    std::vector<std::pair<const Case*, Variant>> cases_;
};

}  // namespace flagsweep

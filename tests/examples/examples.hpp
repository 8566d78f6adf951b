#pragma once

#include "support/product.hpp"

namespace flagsweep::test {

/// A run that must meet its config's tolerances, with no bug found.
struct PassingRun : SweepRun {
    PassingRun(const std::filesystem::path& config, const std::string& backend,
               const std::vector<std::string>& options = {})
        : SweepRun(config, backend, options) {
        EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
        EXPECT_THAT(finished.out, ::testing::Not(::testing::ContainsRegex("bugs? found")));
    }
};

class Example : public OnBackend {
protected:
    PassingRun run(const std::string& name, const std::vector<std::string>& options = {}) const {
        return {project_path("configs/" + name + ".toml"), GetParam(), options};
    }

    bool on_gpu() const { return GetParam() == "gpu"; }
};

/// Of the one row that has `wanted`; the variant is `default` unless `wanted` names one.
inline std::string cell(const SweepRun& sweep, Record wanted, const std::string& column) {
    wanted.try_emplace("variant", "default");
    return sweep.row(wanted)[column];
}

inline double figure(const SweepRun& sweep, Record wanted, const std::string& column) {
    wanted.try_emplace("variant", "default");
    return number(sweep.row(wanted), column);
}

}  // namespace flagsweep::test

#pragma once

#include <cstddef>

#include "cases/toml/config/config.hpp"

namespace flagsweep {

/// Counts what a config asks for before any of it is planned, so that too much is refused at once.
class PlanSize {
public:
    /// Past a limit, throws InputError and adds nothing.
    void add(const Config& config, const KernelConfig& kernel);

    std::size_t cases() const { return static_cast<std::size_t>(cases_); }

private:
    // Doubles, since a product of axes may be beyond any integer.
    double cases_ = 0;
    double variants_ = 0;
    double bytes_ = 0;
};

}  // namespace flagsweep

#pragma once

#include "model/row.hpp"
#include "sweep/builds.hpp"

namespace flagsweep {

/// Says what the compiler makes of a variant now. Stored rows hold only while that stays the same, so nothing
/// needs to know which files a compilation reads.
class ProgramIds {
public:
    ProgramIds(Builds& builds, CompilePool& pool, const DeviceInfo& device);

    /// Starts the compilations that `of` will wait for.
    void expect(const Case& planned, const Variant& variant);

    /// Of the program or its failure to build; of the `promote` reference too for a baseline; and of the
    /// source's line numbers where `rows` may cite them.
    std::string of(const Case& planned, const Variant& variant, const std::vector<Row>& rows);

private:
    Builds& builds_;
    Builds with_lines_;
    bool emulated_;
};

}  // namespace flagsweep

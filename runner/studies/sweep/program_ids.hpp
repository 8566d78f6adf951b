#pragma once

#include "engine/session.hpp"
#include "model/row.hpp"

namespace flagsweep {

/// Says what the compiler makes of a variant now. Stored rows hold only while that stays the same, so nothing
/// needs to know which files a compilation reads.
class ProgramIds {
public:
    explicit ProgramIds(Session& session)
        : builds_(session.builds()), has_lines_(session.device_info().abilities.sees_accesses) {}

    /// Starts the compilations that `of` will wait for.
    void expect(const Case& planned, const Variant& variant);

    /// Of the program or its failure to build; of the `promote` reference too for a baseline; and of the
    /// source's line numbers where `rows` may cite them.
    std::string of(const Case& planned, const Variant& variant, const std::vector<Row>& rows);

private:
    Builds& builds_;
    bool has_lines_;  // in the programs that the device runs
};

}  // namespace flagsweep

#pragma once

#include "sweep/measurement.hpp"

namespace flagsweep {

struct Outcome {
    std::vector<Row> rows;  // one for each output
    std::string printed;    // by the kernel, in its first run
};

/// Makes the rows of one case, running each distinct program once. The baseline must come first.
class CaseRows {
public:
    CaseRows(const Case& planned, Workbench& bench)
        : planned_(planned), bench_(bench), meter_(planned, bench) {}

    Outcome of_variant(const Variant& variant);
    Outcome of_library(const std::string& library);

private:
    std::vector<Row> rows_from(Row row, const Measurement& measurement,
                               const std::vector<std::size_t>& outputs) const;

    const Case& planned_;
    Workbench& bench_;
    CaseMeter meter_;
    /// By code_id: the label that was run, and what it gave.
    std::map<std::string, std::pair<std::string, Measurement>> measured_;
};

}  // namespace flagsweep

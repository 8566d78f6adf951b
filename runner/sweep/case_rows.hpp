#pragma once

#include "sweep/measurement.hpp"

namespace flagsweep {

struct Outcome {
    std::vector<Row> rows;  // one for each output
    std::string printed;    // by the kernel, in its first run
};

/// Fresh rows, and all that it takes to run their program again.
struct Subject {
    const Case& planned;
    Workbench& bench;
    CaseMeter& meter;
    const Variant* variant;  // null for a library, as is the program
    const Program* program;
    std::vector<Row>& rows;
};

/// Sees the rows of each distinct program and library, and may add diagnoses to them.
using Examiner = std::function<void(const Subject&)>;

/// Makes the rows of one case, running each distinct program once. The baseline must come first.
class CaseRows {
public:
    CaseRows(const Case& planned, Workbench& bench, const Examiner& examine)
        : planned_(planned), bench_(bench), examine_(examine), meter_(planned, bench) {}

    Outcome of_variant(const Variant& variant);
    Outcome of_library(const std::string& library);

private:
    void mark_shared_bugs(std::vector<Row>& rows);
    void describe_inputs(std::vector<Row>& rows) const;
    std::vector<Row> rows_from(Row row, const Measurement& measurement,
                               const std::vector<std::size_t>& outputs) const;

    const Case& planned_;
    Workbench& bench_;
    const Examiner& examine_;
    CaseMeter meter_;
    /// By output: a bug found in the kernel, which a `promote` reference has too.
    std::map<std::string, std::string> shared_bugs_;
    /// By code_id: the label that was run, and what it gave.
    std::map<std::string, std::pair<std::string, Measurement>> measured_;
};

}  // namespace flagsweep

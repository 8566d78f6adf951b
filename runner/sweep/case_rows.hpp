#pragma once

#include <set>
#include <unordered_map>

#include "sweep/measurement.hpp"

namespace flagsweep {

struct Outcome {
    std::vector<Row> rows;              // one for each output
    std::string printed;                // by the kernel, in its first run
    std::set<std::string> build_notes;  // which the rows' messages have too
};

/// Fresh rows, and all that it takes to run their program again.
struct Subject {
    const Case& planned;
    Workbench& bench;
    CaseMeter& meter;
    const Variant* variant;  // null for a library, as is the program
    const Program* program;
    std::vector<Row>& rows;
    SourcePosition failed_at;  // where the back end knows the line that crashed
};

/// Sees the rows of each distinct program and library of one case, in their order.
class Examiner {
public:
    virtual ~Examiner() = default;
    /// May add diagnoses to the rows.
    virtual void examine(const Subject& subject) = 0;
    /// For rows that an earlier run examined.
    virtual void recall(const std::vector<Row>& rows) = 0;
};

/// Makes the rows of one case, running each distinct program once. The baseline must come first. A case
/// that is resumed gets the rows that it would have had in one go.
class CaseRows {
public:
    CaseRows(const Case& planned, Workbench& bench, Examiner& examiner)
        : planned_(planned), bench_(bench), examiner_(examiner) {}

    Outcome of_variant(const Variant& variant);
    Outcome of_library(const std::string& library);

    /// Must follow for all rows, fresh or kept from an earlier run. They must outlive the object.
    void note_stored(const std::vector<Row>& rows, bool kept);

private:
    CaseMeter& meter();
    Outcome of_new_program(const Row& row, const Variant& variant, const Program& program);
    void mark_shared_bugs(std::vector<Row>& rows) const;
    bool has_nan_input() const;
    void describe_inputs(std::vector<Row>& rows) const;
    void add_verdict(Row& row, const MeasuredOutput& output, std::vector<std::string>& remarks) const;
    std::vector<Row> rows_from(Row row, const Measurement& measurement,
                               const std::vector<std::size_t>& outputs) const;

    const Case& planned_;
    Workbench& bench_;
    Examiner& examiner_;
    std::optional<CaseMeter> meter_;  // made when something must run
    bool has_kept_baseline_ = false;
    std::string lost_baseline_;  // why a kept baseline did not run again
    /// By output: a bug found in the kernel, which a `promote` reference has too.
    std::map<std::string, std::string> shared_bugs_;
    /// By code_id.
    std::unordered_map<std::string_view, const std::vector<Row>*> measured_;
};

}  // namespace flagsweep

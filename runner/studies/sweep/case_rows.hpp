#pragma once

#include <set>
#include <unordered_map>

#include "studies/diagnose/diagnoser.hpp"

namespace flagsweep {

struct Outcome {
    std::vector<Row> rows;              // one for each output
    std::string printed;                // by the kernel, in its first run
    std::set<std::string> build_notes;  // which the rows' messages have too
};

/// Makes the rows of one case, running each distinct program once. The baseline must come first. A case
/// that is resumed gets the rows that it would have had in one go.
class CaseRows {
public:
    CaseRows(Session& session, Device& device, const Case& planned, std::filesystem::path outputs_folder,
             SearchBudget& budget)
        : session_(session),
          device_(device),
          planned_(planned),
          outputs_folder_(std::move(outputs_folder)),
          diagnoser_(session, device, planned, budget) {}

    Outcome of_variant(const Variant& variant);
    Outcome of_library(const std::string& library);

    /// Must follow for all rows, fresh or kept from an earlier run. They must outlive the object.
    void note_stored(const std::vector<Row>& rows, bool kept);

private:
    CaseRunner& runner();
    Outcome of_new_program(const Row& row, const Variant& variant, const Program& program);
    void mark_shared_bugs(std::vector<Row>& rows) const;
    void describe_inputs(std::vector<Row>& rows) const;
    void add_verdict(Row& row, const MeasuredOutput& output, std::vector<std::string>& remarks) const;
    std::vector<Row> rows_from(Row row, const Measurement& measurement,
                               const std::vector<std::size_t>& outputs) const;

    Session& session_;
    Device& device_;
    const Case& planned_;
    std::filesystem::path outputs_folder_;
    Diagnoser diagnoser_;
    std::optional<CaseRunner> runner_;  // made when something must run
    bool has_kept_baseline_ = false;
    std::string lost_baseline_;  // why a kept baseline did not run again
    /// By output: a bug found in the kernel, which a `promote` or `shadow` reference has too.
    std::map<std::string, std::string> shared_bugs_;
    /// By code_id.
    std::unordered_map<std::string_view, const std::vector<Row>*> measured_;
};

}  // namespace flagsweep

#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "engine/program_facts.hpp"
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
             BugSearches& searches, KnownResults earlier = {})
        : session_(session),
          device_(device),
          planned_(planned),
          outputs_folder_(std::move(outputs_folder)),
          earlier_(earlier.hold_for(planned) ? std::move(earlier) : KnownResults()),
          diagnoser_(session, device, planned, searches) {}

    /// Builds a variant and runs it once. The variants that are started together are timed together, so it is
    /// false, and does nothing, if those should be taken first.
    bool start(const Variant& variant);
    /// Of the first variant that was started and not yet taken.
    Outcome take();
    /// All variants must have been taken.
    Outcome of_library(const std::string& library);

    /// Must follow for all rows, fresh or kept from an earlier run. They must outlive the object.
    void note_stored(const std::vector<Row>& rows, bool kept);

    KnownResults known_results() const { return runner_ ? runner_->known_results() : KnownResults(); }

private:
    struct Started {
        const Variant* variant = nullptr;
        Row row;
        std::optional<Program> program;  // if no earlier variant has it
        std::optional<Measurement> measurement;
        ProgramFacts facts;
    };

    CaseRunner& runner();
    Row row_for(const Variant& variant) const;
    void measure_started();
    Outcome of_new_program(Started started);
    void mark_shared_bugs(std::vector<Row>& rows) const;
    void describe_inputs(std::vector<Row>& rows, const Measurement& baseline) const;
    void add_verdict(Row& row, const MeasuredOutput& output, std::vector<std::string>& remarks) const;
    std::vector<Row> rows_from(Row row, const Measurement& measurement,
                               const std::vector<std::size_t>& outputs) const;

    Session& session_;
    Device& device_;
    const Case& planned_;
    std::filesystem::path outputs_folder_;
    KnownResults earlier_;
    Diagnoser diagnoser_;
    std::optional<CaseRunner> runner_;  // made when something must run
    std::deque<Started> started_;
    bool has_kept_baseline_ = false;
    std::string lost_baseline_;  // why a kept baseline did not run again
    /// By output: a bug found in the kernel, which a `promote` or `shadow` reference has too.
    std::map<std::string, std::string> shared_bugs_;
    /// By code_id.
    std::unordered_map<std::string_view, const std::vector<Row>*> measured_;
};

}  // namespace flagsweep

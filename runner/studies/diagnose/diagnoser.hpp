#pragma once

#include "engine/case_runner.hpp"
#include "studies/diagnose/bug_searches.hpp"

namespace flagsweep {

/// Fresh rows, and all that it takes to run their program again.
struct DiagnosisContext {
    CaseRunner& runner;
    const Variant* variant;  // null for a library, as is the program
    const Program* program;
    std::vector<Row>& rows;
    SourcePosition failed_at;  // where the back end knows the line that crashed

    const Case& planned() const { return runner.planned(); }
    bool sees_accesses() const { return runner.device().info().abilities.sees_accesses; }
};

/// Chooses experiments by the symptoms in fresh rows, and adds what they find to those rows. It sees each
/// distinct program and library of one case, in their order. Each experiment runs at most once, on the first
/// program that calls for it.
class Diagnoser {
public:
    Diagnoser(Session& session, Device& device, const Case& planned, BugSearches& searches)
        : session_(session), device_(device), planned_(planned), searches_(searches) {}

    /// Lets the search for bugs work beside a GPU while the variant that comes first is built and measured.
    void start_search(const Variant& variant);
    void examine(const DiagnosisContext& context);
    /// For rows that an earlier run examined.
    void recall(const std::vector<Row>& rows) { new_symptoms_in(rows); }

private:
    struct Symptoms {
        bool stray_access = false;
        bool first_result = false;
        bool variation = false;
        bool later_nonfinite = false;
    };

    /// Those that no earlier rows of the case showed.
    Symptoms new_symptoms_in(const std::vector<Row>& rows);
    void await_search(const Variant& variant);
    SecondOpinion& opinion_on(const Variant& variant);

    Session& session_;
    Device& device_;
    const Case& planned_;
    BugSearches& searches_;
    Symptoms seen_;
    std::unique_ptr<SecondOpinion> opinion_;
};

}  // namespace flagsweep

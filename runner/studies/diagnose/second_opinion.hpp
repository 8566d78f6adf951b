#pragma once

#include <future>

#include "engine/session.hpp"
#include "model/row.hpp"
#include "model/trace.hpp"

namespace flagsweep {

/// What the emulator, which sees every access and shadows every float, finds in one variant of a case.
class SecondOpinion {
public:
    /// For a search that a symptom calls for. A bug in a large launch nearly always shows in its first
    /// blocks.
    static constexpr double thorough_s = 2;

    /// Beside a GPU the search starts at once. An emulator does it itself when it is first asked, and must
    /// then be using the case's setup.
    SecondOpinion(Session& session, Device& device, const Case& planned, Variant variant, double budget_s);

    const Variant& variant() const { return variant_; }
    double budget_s() const { return budget_s_; }
    const std::vector<Hazard>& hazards() { return report().hazards; }
    Coverage coverage();

    /// Searches again for longer, unless nothing is left to search or a bug is known already.
    void look_closer();

    /// The bugs that make the result depend on timing or on leftovers, without those that follow from others.
    /// Some count only beside a symptom.
    std::vector<Diagnosis> faults_of_order(bool has_symptom);

    /// The first line that uses the buffer so, or else one that strays outside a buffer. Empty where the
    /// emulator cannot tell.
    SourcePosition line_using(const std::string& buffer, BufferUse::Kind kind);

    Diagnosis diagnosis_for(const Hazard& hazard) const;

private:
    TraceReport search(double budget_s) const;
    const TraceReport& report();

    Session& session_;
    Device* emulator_;
    const Case& planned_;
    Variant variant_;
    double budget_s_;
    TraceReport report_;
    std::future<TraceReport> pending_;
};

}  // namespace flagsweep

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/diagnosis.hpp"
#include "studies/diagnose/diagnoser.hpp"

namespace flagsweep {

/// Diagnoses by the name of the output that they explain.
using Findings = std::multimap<std::string, Diagnosis>;

/// Runs again with other leftovers in `out` buffers and guard zones: unwritten_output, reads_uninitialised
/// and out_of_bounds.
Findings vary_leftovers(const DiagnosisContext& context);

/// Runs with matrices stored in the other order until the output matches its reference: layout.
Findings vary_layouts(const DiagnosisContext& context, std::size_t output);

/// For a search that no symptom calls for.
inline constexpr double glance_s = 0.25;

/// Runs on the emulator, which sees every access. Each finding is about the program as a whole. A hazard in a
/// large launch nearly always shows in its first blocks, so a short search will do.
std::vector<Diagnosis> ask_the_emulator(const DiagnosisContext& context, double budget_s = 2);

/// The first line that reads or writes the buffer, or else one that strays outside a buffer. Empty where the
/// emulator cannot tell.
SourcePosition line_using(const DiagnosisContext& context, const std::string& buffer, bool writes);

/// For the `serial` row: whether the baseline differs from it by the order of a sum alone.
std::optional<Diagnosis> compare_with_serial(const DiagnosisContext& context);

/// An error too large to be rounding in this type.
bool is_gross(const ErrorStatistics& error, ElementType type);

/// With the advice that goes with the cause.
Diagnosis diagnosis_of(const std::string& cause, std::string evidence, SourcePosition position = {});

}  // namespace flagsweep

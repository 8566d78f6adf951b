#pragma once

#include <map>
#include <optional>
#include <vector>

#include "studies/diagnose/advice.hpp"
#include "studies/diagnose/diagnoser.hpp"

namespace flagsweep {

/// Diagnoses by the name of the output that they explain.
using Findings = std::multimap<std::string, Diagnosis>;

/// Runs again with other leftovers in `out` buffers and guard zones: unwritten_output, reads_uninitialised
/// and out_of_bounds.
Findings vary_leftovers(const DiagnosisContext& context, SecondOpinion& opinion);

/// Runs with matrices stored in the other order until the output matches its reference: layout.
Findings vary_layouts(const DiagnosisContext& context, SecondOpinion& opinion, std::size_t output);

/// Where a launch gets one buffer twice, runs a build without `__restrict__`: restrict_alias.
Findings vary_aliasing(const DiagnosisContext& context);

/// What the shadow values show to have gone wrong on the way to outputs that have no other bug, unless a
/// reference or a tolerance accepts it, or a flag is its cause.
Findings harm_to_values(const DiagnosisContext& context, SecondOpinion& opinion, bool has_symptom);

/// For the `serial` row: whether the baseline differs from it by the order of a sum alone.
std::optional<Diagnosis> compare_with_serial(const DiagnosisContext& context);

/// An error too large to be rounding in this type.
bool is_gross(const ErrorStatistics& error, ElementType type);

}  // namespace flagsweep

#pragma once

#include "results/analysis/findings.hpp"

// What each kind of finding says.
namespace flagsweep {

Finding diagnosis_finding(const Row& row, const Diagnosis& diagnosis);
Finding failure_finding(const Rows& alike);
Finding wrong_result_finding(const Row& row, bool is_baseline);
Finding nonfinite_finding(const Row& row);

/// The programs are the rows that hold the pair's instructions, or null.
void word_effect(const Row* from_program, const Row* to_program, Finding& finding);

/// Adds what the variation among an output's variants does and does not explain.
void weigh_variation(const Rows& variants, const Rows& within_noise, Finding& finding);

}  // namespace flagsweep

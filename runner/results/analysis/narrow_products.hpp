#pragma once

#include "results/analysis/findings.hpp"

namespace flagsweep {

/// Rewords the finding about a wrong result, if rounding to a narrow type for the tensor cores explains it.
/// `program` is the row that holds the instructions, or null.
void weigh_narrow_products(const Row* program, Finding& finding);

}  // namespace flagsweep

#pragma once

#include "cases/toml/config/config.hpp"
#include "engine/case.hpp"

namespace flagsweep {

/// Finds the operands, and checks that their shapes fit, since BLIS aborts where they do not.
BlasReference plan_blas(const ReferenceConfig& config, const Case& planned, const Scope& scope);

/// The operation's floating-point operations, and the fewest bytes that it must move.
double blas_flops(const BlasProblem& problem);
double blas_bytes(const Output& output, const Case& planned);

}  // namespace flagsweep

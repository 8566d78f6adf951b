#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/array.hpp"
#include "model/blas.hpp"

namespace flagsweep {

/// Logical arrays whose sizes are already checked against the problem.
struct BlasOperands {
    const Array* first = nullptr;
    const Array* second = nullptr;   // null where the operation has none
    const Array* initial = nullptr;  // the output before the operation; null where it is not read
    ElementType output_type = ElementType::f32;
    Shape output_shape;
};

/// The true result, well beyond the precision of the output's type.
TrueValues blas_reference(const BlasProblem& problem, const BlasOperands& operands);

/// The most host memory that blas_reference takes, its result included.
std::uint64_t blas_reference_bytes(const BlasProblem& problem, ElementType output_type);

enum class HostLibrary : std::uint8_t { blis, serial };

struct HostResult {
    Array output;
    bool deterministic = true;
    std::vector<double> times_us;
};

/// Does the operation in the operands' own type, which must be all f32 or all f64, and times it.
HostResult run_host_library(HostLibrary library, const BlasProblem& problem, const BlasOperands& operands,
                            int determinism_runs);

/// "0.9.0 (zen3, OpenMP)"
std::string blis_description();

}  // namespace flagsweep

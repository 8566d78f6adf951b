#pragma once

#include <cstddef>

#include "data/array.hpp"
#include "reference/estimate.hpp"
#include "reference/panel.hpp"

namespace flagsweep {

/// L x = b with L lower triangular. An upper triangular system is the same with every index mirrored.
struct TriangularSystem {
    Factor matrix;
    const Array* right_side = nullptr;

    std::size_t size() const { return matrix.rows; }
    /// Where a row's unknown and right side are stored.
    std::size_t position(std::size_t row) const { return matrix.mirrored ? size() - 1 - row : row; }
};

/// Solves in BLIS and refines with compensated residuals. False if the error bound misses `accuracy`.
bool solve_by_refinement(const TriangularSystem& system, Accuracy accuracy, TrueValues& into);

/// Solves in MPFR, in as many bits as the error bound calls for, and returns that number.
long solve_in_multiprecision(const TriangularSystem& system, Accuracy accuracy, TrueValues& into);

}  // namespace flagsweep

#pragma once

#include <array>
#include <cstdint>

#include "backend/emulator/hopper/fragments.hpp"

namespace flagsweep::hopper {

/// The bits of a matrix's cells, row after row.
using Cells = std::array<std::uint64_t, most_cells>;

/// What a product takes a float cell for. The low 13 bits of a tf32 do not count.
double value_of(MatrixElement element, std::uint64_t bits);

/// Turns `sums` from c into d, with the bits that Hopper gives. docs/emulator.md states the rules.
void multiply_add(const MatrixProduct& product, const Cells& a, const Cells& b, Cells& sums);

}  // namespace flagsweep::hopper

#pragma once

#include <cstdint>
#include <span>

#include "backend/emulator/hopper/fragments.hpp"

namespace flagsweep::hopper {

/// Fills the registers of a, b, c and any metadata, one after another with a word for each lane. Each seed
/// chooses its own scale, spread, share of zeros and kind of significand, so that some products cancel,
/// underflow, overflow or tie. Nothing here depends on where an element lies.
void draw_matrix_operands(const MatrixProduct& product, std::uint64_t seed,
                          std::span<std::uint64_t> registers);

/// A word that looks random, and depends only on `seed`.
std::uint64_t scrambled(std::uint64_t seed);

}  // namespace flagsweep::hopper

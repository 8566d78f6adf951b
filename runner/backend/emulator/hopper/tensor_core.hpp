#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "backend/emulator/hopper/fragments.hpp"

namespace flagsweep::hopper {

/// The bits of a matrix's cells, row after row.
using Cells = std::array<std::uint64_t, most_cells>;

/// What a product takes a float cell for. The low 13 bits of a tf32 do not count.
void values_of(MatrixElement element, std::span<const std::uint64_t> bits, double* values);

/// What the tensor cores read of an f32.
inline float cut_to_tf32(float value) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0xffffe000);
}

/// Turns `sums` from c into d, with the bits that Hopper gives. docs/emulator.md states the rules.
void multiply_add(const MatrixProduct& product, const Cells& a, const Cells& b, const Partners& partners,
                  Cells& sums);

}  // namespace flagsweep::hopper

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ptx/module.hpp"

/// What the matrix instructions work on, and which lane and register holds each element. PTX documents that
/// for `mma`; for `wmma` it is Hopper's own.
namespace flagsweep::hopper {

enum class MatrixElement : std::uint8_t { f16, bf16, tf32, f32, f64, e4m3, e5m2, s8, u8, s4, u4, b1, s32 };

/// Of a cell, which is one element, or a byte of those that are smaller.
unsigned cell_bytes(MatrixElement element);
inline bool is_float(MatrixElement element) { return element <= MatrixElement::e5m2; }

constexpr unsigned most_cells = 512;

/// A matrix that is spread over a warp. Each lane has the same number of items, packed into its registers
/// from the low end.
struct Fragment {
    MatrixElement element = MatrixElement::f32;
    unsigned rows = 0;
    unsigned columns = 0;
    /// At `32 * item + lane`: the cell, as `row * columns + column`. Items beyond the matrix's size repeat
    /// the first ones; a load fills them, and a product ignores them.
    std::vector<std::uint16_t> cells;

    unsigned size() const { return rows * columns; }
    unsigned items() const { return static_cast<unsigned>(cells.size() / 32); }
    unsigned items_per_register() const {
        return element == MatrixElement::f64 ? 1 : 4 / cell_bytes(element);
    }
    unsigned registers() const { return items() / items_per_register(); }
};

/// For each cell of a, the row of b that it multiplies.
using Partners = std::array<std::uint8_t, most_cells>;

/// d = a * b + c
struct MatrixProduct {
    enum class Rounding : std::uint8_t { nearest, inward, down, up };

    Fragment a, b, c, d;
    /// Independent products, with a, c and d one above the other and b side by side.
    unsigned count = 1;
    bool is_wmma = false;
    /// Then a holds only half of its columns, and a further operand says which.
    bool is_sparse = false;
    bool saturates = false;
    bool counts_differences = false;        // of bits, in place of the ones that both have
    Rounding rounding = Rounding::nearest;  // of f64

    /// The column of b that goes into this element of d.
    unsigned column_of_b(unsigned row, unsigned column) const {
        return row / (d.rows / count) * d.columns + column;
    }
};

/// A fragment as memory holds it: each of its rows is contiguous there.
struct MatrixTransfer {
    Fragment fragment;
    /// What the machine's loads or stores need of each row's address, in bytes.
    unsigned alignment = 0;
    /// `wmma` counts its stride in elements, of which a cell may hold several.
    unsigned elements_per_cell = 1;
};

/// Of `mma` or `wmma.mma`. Like the next, it gives nothing for a form that does not exist.
std::optional<MatrixProduct> matrix_product_of(const ptx::Instruction& instruction);

/// Each cell's partner is its own column.
Partners dense_partners(const MatrixProduct& product);

/// From each lane's metadata. `selector` chooses among every four lanes, which wraps if it is too large.
/// Nothing if it parts the halves of a tf32: Hopper then splices two numbers.
std::optional<Partners> sparse_partners(const MatrixProduct& product,
                                        std::span<const std::uint32_t, 32> metadata, unsigned selector);

/// Of `wmma.load` or `wmma.store`.
std::optional<MatrixTransfer> matrix_transfer_of(const ptx::Instruction& instruction);

/// The 8 by 8 tiles of `ldmatrix`, `stmatrix` and `movmatrix`, one above the other.
Fragment tiles(unsigned count, bool transposed);

}  // namespace flagsweep::hopper

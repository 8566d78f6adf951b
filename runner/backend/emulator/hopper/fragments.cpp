#include "backend/emulator/hopper/fragments.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <string_view>

namespace flagsweep::hopper {
namespace {

constexpr unsigned lanes = 32;

struct ElementRow {
    std::string_view name;
    unsigned bits;
};

// In the order of MatrixElement.
constexpr std::array<ElementRow, 13> element_rows{{{"f16", 16},
                                                   {"bf16", 16},
                                                   {"tf32", 32},
                                                   {"f32", 32},
                                                   {"f64", 64},
                                                   {"e4m3", 8},
                                                   {"e5m2", 8},
                                                   {"s8", 8},
                                                   {"u8", 8},
                                                   {"s4", 4},
                                                   {"u4", 4},
                                                   {"b1", 1},
                                                   {"s32", 32}}};

unsigned elements_per_cell(MatrixElement element) {
    return std::max(1U, 8 / element_rows[static_cast<std::size_t>(element)].bits);
}

struct MatrixShape {
    unsigned m = 0, n = 0, k = 0;
};

/// An instruction's modifiers of each kind, in their order.
struct Modifiers {
    MatrixShape shape;
    std::vector<MatrixElement> elements;
    std::vector<bool> column_major;
};

/// Reads "m16n8k8".
std::optional<MatrixShape> parse_shape(std::string_view text) {
    std::array<unsigned, 3> extents{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (!text.starts_with("mnk"[axis])) return std::nullopt;
        text.remove_prefix(std::from_chars(text.begin() + 1, text.end(), extents[axis]).ptr - text.begin());
    }
    return MatrixShape{extents[0], extents[1], extents[2]};
}

Modifiers read_modifiers(const ptx::Instruction& instruction) {
    Modifiers found;
    for (const std::string& modifier : instruction.modifiers) {
        if (const auto shape = parse_shape(modifier)) found.shape = *shape;
        if (modifier == "row" || modifier == "col") found.column_major.push_back(modifier == "col");
        for (std::size_t index = 0; index < element_rows.size(); ++index)
            if (element_rows[index].name == modifier)
                found.elements.push_back(static_cast<MatrixElement>(index));
    }
    return found;
}

struct Cell {
    unsigned row, column;
};

/// Has no cells unless `place` puts every item inside the matrix.
Fragment spread(MatrixElement element, unsigned rows, unsigned columns,
                const std::function<Cell(unsigned lane, unsigned item)>& place) {
    Fragment fragment{element, rows, columns};
    if (fragment.size() > most_cells || fragment.size() % (lanes * fragment.items_per_register()) != 0)
        return {};
    for (unsigned index = 0; index < fragment.size(); ++index) {
        const Cell cell = place(index % lanes, index / lanes);
        if (cell.row >= rows || cell.column >= columns) return {};
        fragment.cells.push_back(static_cast<std::uint16_t>(cell.row * columns + cell.column));
    }
    return fragment;
}

Fragment transpose(Fragment fragment) {
    for (std::uint16_t& cell : fragment.cells)
        cell = static_cast<std::uint16_t>(cell % fragment.columns * fragment.rows + cell / fragment.columns);
    std::swap(fragment.rows, fragment.columns);
    return fragment;
}

/// The one pattern behind nearly all fragments. A tile has 8 rows; four neighbouring lanes share a row, each
/// with `run` cells of it. Tiles go down a band of `band` rows, then across, and then on to the next band.
Fragment tiled(MatrixElement element, unsigned rows, unsigned columns, unsigned band, unsigned run) {
    const unsigned down = std::min(band, rows) / 8;
    const unsigned across = columns / (4 * run);
    if (down == 0 || across == 0) return {};
    return spread(element, rows, columns, [&](unsigned lane, unsigned item) {
        const unsigned tile = item / run;
        return Cell{(tile / (down * across) * down + tile % down) * 8 + lane / 4,
                    (tile / down % across * 4 + lane % 4) * run + item % run};
    });
}

/// The machine's own products have 16 rows and 8 columns, so it computes the transpose of 8 rows by 32.
bool is_computed_transposed(MatrixShape shape) { return shape.n == 32; }

/// With k along its rows.
Fragment factor(MatrixElement element, MatrixShape shape, bool is_a) {
    return tiled(element, is_a ? shape.m : shape.n, shape.k / elements_per_cell(element),
                 is_a != is_computed_transposed(shape) ? 16 : 8, Fragment{element}.items_per_register());
}

/// `wmma` gave f16 factors 16 items on the first tensor cores, and has kept that number.
Fragment wmma_factor(MatrixElement element, MatrixShape shape, bool is_a) {
    Fragment fragment = factor(element, shape, is_a);
    if (element != MatrixElement::f16 || fragment.cells.empty()) return fragment;
    fragment.cells.resize(std::size_t{16} * lanes);
    for (std::size_t index = fragment.size(); index < fragment.cells.size(); ++index)
        fragment.cells[index] = fragment.cells[index - fragment.size()];
    return fragment;
}

Fragment accumulator(MatrixElement element, MatrixShape shape) {
    return is_computed_transposed(shape) ? transpose(tiled(element, shape.n, shape.m, 16, 2))
                                         : tiled(element, shape.m, shape.n, 16, 2);
}

// In `mma.m8n8k4` of f16, four lanes of the lower half of the warp and the four above them make a product.
unsigned first_row_of_quad(unsigned lane) { return lane / 4 % 4 * 8 + lane / 16 * 4; }

Fragment quad_factor(bool lane_holds_all_k) {
    return spread(MatrixElement::f16, 32, 4, [&](unsigned lane, unsigned item) {
        return lane_holds_all_k ? Cell{first_row_of_quad(lane) + lane % 4, item}
                                : Cell{first_row_of_quad(lane) + item, lane % 4};
    });
}

Fragment quad_accumulator(MatrixElement element) {
    return spread(element, 32, 8, [&](unsigned lane, unsigned item) {
        if (element == MatrixElement::f16) return Cell{first_row_of_quad(lane) + lane % 4, item};
        return Cell{first_row_of_quad(lane) + (lane & 1U) + (item & 2U), (item & 5U) + (lane & 2U)};
    });
}

MatrixProduct::Rounding rounding_of(const ptx::Instruction& instruction) {
    using Rounding = MatrixProduct::Rounding;
    if (instruction.has("rz")) return Rounding::inward;
    if (instruction.has("rm")) return Rounding::down;
    return instruction.has("rp") ? Rounding::up : Rounding::nearest;
}

/// Factors of 16 bits, and smaller ones that lie along k, are read by `ldmatrix` where it can reach them, and
/// otherwise by words. Accumulators go in pairs where those are neighbours.
unsigned alignment_of(const Fragment& fragment, bool is_factor, bool is_shared) {
    const unsigned bytes = cell_bytes(fragment.element);
    const bool has_runs = fragment.items() > 1 && fragment.cells[lanes] == fragment.cells[0] + 1;
    if (is_factor && (bytes == 2 || (bytes == 1 && has_runs))) return is_shared ? 16 : 4;
    return bytes == 2 || (has_runs && !is_factor) ? 2 * bytes : bytes;
}

}  // namespace

unsigned cell_bytes(MatrixElement element) {
    return (element_rows[static_cast<std::size_t>(element)].bits + 7) / 8;
}

std::optional<MatrixProduct> matrix_product_of(const ptx::Instruction& instruction) {
    auto [shape, elements, column_major] = read_modifiers(instruction);
    if (elements.size() == 2) elements.insert(elements.begin() + 1, 2, MatrixElement::f16);
    if (elements.size() != 4 || column_major.size() != 2) return std::nullopt;
    MatrixProduct product{.is_wmma = instruction.opcode == "wmma",
                          .is_sparse = instruction.has("sp") || instruction.has("sp::ordered_metadata"),
                          .saturates = instruction.has("satfinite"),
                          .counts_differences = instruction.has("xor"),
                          .rounding = rounding_of(instruction)};
    if (elements[1] == MatrixElement::f16 && shape.k == 4) {
        product.count = 4;
        product.a = quad_factor(!column_major[0]);
        product.b = transpose(quad_factor(column_major[1]));
        product.c = quad_accumulator(elements[3]);
        product.d = quad_accumulator(elements[0]);
    } else {
        const auto make_factor = product.is_wmma ? wmma_factor : factor;
        product.a = make_factor(elements[1], {shape.m, shape.n, shape.k / (product.is_sparse ? 2 : 1)}, true);
        product.b = transpose(make_factor(elements[2], shape, false));
        product.c = accumulator(elements[3], shape);
        product.d = accumulator(elements[0], shape);
    }
    for (const Fragment* fragment : {&product.a, &product.b, &product.c, &product.d})
        if (fragment->cells.empty()) return std::nullopt;
    if (product.a.columns * (product.is_sparse ? 2 : 1) != product.b.rows ||
        (product.saturates && is_float(elements[0])))
        return std::nullopt;
    return product;
}

Partners dense_partners(const MatrixProduct& product) {
    Partners partners{};
    for (unsigned cell = 0; cell < product.a.size(); ++cell)
        partners[cell] = static_cast<std::uint8_t>(cell % product.a.columns);
    return partners;
}

std::optional<Partners> sparse_partners(const MatrixProduct& product,
                                        std::span<const std::uint32_t, 32> metadata, unsigned selector) {
    // Four bits place two cells among four. A tf32 counts as two cells of 16 bits.
    const unsigned bytes = cell_bytes(product.a.element);
    const unsigned cells_per_code = bytes == 4 ? 1 : 2;
    const unsigned lanes_per_row = product.a.columns / cells_per_code / 4;
    Partners partners{};
    for (unsigned cell = 0; cell < product.a.size(); ++cell) {
        const unsigned row = cell / product.a.columns;
        const unsigned column = cell % product.a.columns;
        const unsigned code = column / cells_per_code;
        // Rows 8 apart share a word, or for bytes they take turns by words.
        const unsigned position =
            bytes == 1 ? code / 8 * 16 + row / 8 * 8 + code % 8 : code / 4 * 8 + row / 8 * 4 + code % 4;
        const unsigned lane = row % 8 * 4 + (selector * lanes_per_row + position / 8) % 4;
        const unsigned places = metadata[lane] >> position % 8 * 4 & 15U;
        if (bytes == 4 && places != 0b0100 && places != 0b1110) return std::nullopt;
        const unsigned place = places >> column % cells_per_code * 2 & 3U;
        partners[cell] = static_cast<std::uint8_t>((code * 4 + place) * cells_per_code / 2);
    }
    return partners;
}

std::optional<MatrixTransfer> matrix_transfer_of(const ptx::Instruction& instruction) {
    const auto [shape, elements, column_major] = read_modifiers(instruction);
    if (elements.size() != 1 || column_major.size() != 1) return std::nullopt;
    const bool is_factor = instruction.has("a") || instruction.has("b");
    Fragment fragment =
        is_factor ? wmma_factor(elements[0], shape, instruction.has("a")) : accumulator(elements[0], shape);
    if (column_major[0] != instruction.has("b")) fragment = transpose(std::move(fragment));
    if (fragment.cells.empty() || fragment.rows > lanes) return std::nullopt;
    const unsigned alignment =
        alignment_of(fragment, is_factor, instruction.has("shared") || instruction.has("shared::cta"));
    return MatrixTransfer{std::move(fragment), alignment, elements_per_cell(elements[0])};
}

Fragment tiles(unsigned count, bool transposed) {
    return spread(MatrixElement::f16, 8 * count, 8, [&](unsigned lane, unsigned item) {
        const unsigned across = lane % 4 * 2 + item % 2;
        return transposed ? Cell{item / 2 * 8 + across, lane / 4} : Cell{item / 2 * 8 + lane / 4, across};
    });
}

}  // namespace flagsweep::hopper

#include "backend/emulator/instructions/matrix.hpp"

#include <fmt/core.h>

namespace flagsweep::emulator {
namespace {

std::span<const ptx::Operand> registers_of(const ptx::Operand& operand, const hopper::Fragment& fragment) {
    const auto registers =
        operand.kind == ptx::Operand::Kind::vector ? std::span(operand.elements) : std::span(&operand, 1);
    if (registers.size() != fragment.registers())
        throw Refusal("a fragment has the wrong number of registers");
    return registers;
}

Type register_type(const hopper::Fragment& fragment) {
    if (fragment.element == hopper::MatrixElement::f64) return Type::f64;
    return fragment.element == hopper::MatrixElement::f32 ? Type::f32 : Type::b32;
}

void only_meet(Exchange& /*exchange*/, Mask /*lanes*/) {}

/// Calls `visit` with a zero of the type that holds a cell.
template <typename Visit>
void with_cell_type(const hopper::Fragment& fragment, Visit visit) {
    switch (hopper::cell_bytes(fragment.element)) {
        case 1: return visit(u8{});
        case 2: return visit(u16{});
        case 4: return visit(u32{});
        default: return visit(u64{});
    }
}

}  // namespace

hopper::Partners HeldProduct::partners_in(const Context& context, const Op& op) const {
    if (!product.is_sparse) return partners;
    const auto chosen = hopper::sparse_partners(product, *context.at<Lanes<u32>>(metadata), selector);
    if (!chosen)
        crash(context, op, 0, "each 4 bits of the metadata of a sparse tf32 product must be 0x4 or 0xe");
    return *chosen;
}

HeldMatrix read_matrix(Emitter& out, const ptx::Operand& registers, hopper::Fragment fragment) {
    Slots slots;
    for (const ptx::Operand& one : registers_of(registers, fragment))
        slots.push_back(out.read(one, register_type(fragment)));
    return {std::move(fragment), std::move(slots)};
}

HeldMatrix result_matrix(Emitter& out, const ptx::Operand& registers, hopper::Fragment fragment) {
    Slots slots;
    for (const ptx::Operand& one : registers_of(registers, fragment))
        slots.push_back(out.result_slot(one, width_of(register_type(fragment))));
    return {std::move(fragment), std::move(slots)};
}

void write_matrix(Emitter& out, const ptx::Operand& registers, const HeldMatrix& matrix) {
    for (std::size_t index = 0; const ptx::Operand& one : registers_of(registers, matrix.fragment))
        out.write(one, matrix.slots[index++]);
}

void emit_meeting(Emitter& out) {
    const Slot zero = out.constant(0);
    out.emit({.sources = {out.constant(all_lanes), zero, zero, zero},
              .results = {out.scratch(Width::narrow), out.scratch(Width::predicate)},
              .flow = Flow::collective,
              .collective = only_meet});
}

void require_whole_warp(const Context& context, const Op& op, Mask lanes) {
    if (lanes == all_lanes) return;
    crash(context, op, first_lane(lanes),
          fmt::format("a matrix instruction needs all 32 lanes of the warp, but only {} execute it",
                      std::popcount(lanes)));
}

void locate_rows(Context& context, const Op& op, const hopper::Fragment& fragment, Lanes<std::byte*>& rows) {
    const Mask lanes = row_lanes(fragment);
    op.locate(context, op, lanes, rows);
    Op last = op;
    last.immediate += fragment.columns * hopper::cell_bytes(fragment.element) - op.access_bytes;
    Lanes<std::byte*> ends;
    if (last.immediate != op.immediate) op.locate(context, last, lanes, ends);
}

void gather_cells(const Context& context, const HeldMatrix& matrix, hopper::Cells& cells) {
    with_cell_type(matrix.fragment, [&]<typename T>(T) {
        constexpr unsigned packed = std::max<unsigned>(4 / sizeof(T), 1);
        for (unsigned item = 0; item < matrix.fragment.size() / warp_size; ++item) {
            const Word<T>* words = context.at<Word<T>>(matrix.slots[item / packed]);
            const u16* where = &matrix.fragment.cells[std::size_t{item} * warp_size];
            for (unsigned lane = 0; lane < warp_size; ++lane)
                cells[where[lane]] = static_cast<T>(words[lane] >> item % packed * 8 * sizeof(T));
        }
    });
}

void scatter_cells(const Context& context, const HeldMatrix& matrix, const hopper::Cells& cells) {
    with_cell_type(matrix.fragment, [&]<typename T>(T) {
        constexpr unsigned packed = std::max<unsigned>(4 / sizeof(T), 1);
        const u16* where = matrix.fragment.cells.data();
        for (const Slot slot : matrix.slots) {
            auto* words = context.at<Word<T>>(slot);
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                u64 word = 0;
                for (unsigned part = 0; part < packed; ++part)
                    word |= cells[where[part * warp_size + lane]] << part * 8 * sizeof(T);
                words[lane] = static_cast<Word<T>>(word);
            }
            where += std::size_t{packed} * warp_size;
        }
    });
}

}  // namespace flagsweep::emulator

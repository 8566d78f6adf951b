#pragma once

#include "backend/emulator/decode/emitter.hpp"
#include "backend/emulator/hopper/tensor_core.hpp"

/// What the matrix instructions have in common.
namespace flagsweep::emulator {

/// A fragment, and the slots of its registers.
struct HeldMatrix {
    hopper::Fragment fragment;
    Slots slots;
};

/// The details of the ops that multiply, and that transpose. A load's or store's is a HeldMatrix.
struct HeldProduct {
    hopper::MatrixProduct product;
    HeldMatrix a, b, c, d;
    hopper::Partners partners{};  // unless it is sparse
    Slot metadata;
    unsigned selector = 0;

    hopper::Partners partners_in(const Context& context, const Op& op) const;
};
using MatrixMove = std::array<HeldMatrix, 2>;

HeldMatrix read_matrix(Emitter& out, const ptx::Operand& registers, hopper::Fragment fragment);

/// After the op that fills the slots, `write_matrix` completes the result.
HeldMatrix result_matrix(Emitter& out, const ptx::Operand& registers, hopper::Fragment fragment);
void write_matrix(Emitter& out, const ptx::Operand& registers, const HeldMatrix& matrix);

/// Makes lanes that have diverged wait for each other.
void emit_meeting(Emitter& out);

/// Crashes the run if some lanes are missing even after the meeting.
void require_whole_warp(const Context& context, const Op& op, Mask lanes);

/// Lane n gives the address of row n.
inline Mask row_lanes(const hopper::Fragment& fragment) { return all_lanes >> (warp_size - fragment.rows); }

/// Of a load or store. It checks both ends of each row.
void locate_rows(Context& context, const Op& op, const hopper::Fragment& fragment, Lanes<std::byte*>& rows);

void gather_cells(const Context& context, const HeldMatrix& matrix, hopper::Cells& cells);
void scatter_cells(const Context& context, const HeldMatrix& matrix, const hopper::Cells& cells);

}  // namespace flagsweep::emulator

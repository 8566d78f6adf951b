#pragma once

#include <span>
#include <string_view>

#include "backend/emulator/decode/emitter.hpp"

namespace flagsweep::emulator {

using Decoder = void (*)(Emitter&, const Operation&);

/// `d = operation(a, b, ...)`, with the operands as they stand.
void decode_plain(Emitter& out, const Operation& operation);

/// Some forms of one instruction. The pattern is the opcode and then a group for each modifier, such as
/// "add rn|rz? ftz? f32": `|` separates alternatives and `?` makes the group optional. Types must come
/// in the pattern's order, other modifiers in any. The first row that matches is taken.
struct Row {
    std::string_view pattern;
    Operation operation;
    Decoder decode = decode_plain;
};

/// The families, each in the file of its name.
std::span<const Row> atomic_rows();
std::span<const Row> bit_rows();
std::span<const Row> collective_rows();
std::span<const Row> comparison_rows();
std::span<const Row> control_rows();
std::span<const Row> conversion_rows();
std::span<const Row> float_rows();
std::span<const Row> half_rows();
std::span<const Row> hint_rows();
std::span<const Row> integer_rows();
std::span<const Row> matrix_product_rows();
std::span<const Row> matrix_transfer_rows();
std::span<const Row> mbarrier_rows();
std::span<const Row> memory_rows();
std::span<const Row> move_rows();
std::span<const Row> video_rows();

/// Null for an instruction with any modifier that no row accounts for.
const Row* find_row(const ptx::Instruction& instruction);

}  // namespace flagsweep::emulator

/// Groups that many patterns share.
#define PTX_ROUNDING " rn|rz|rm|rp"
#define PTX_WMMA_SHAPE " m16n16k16|m32n8k16|m8n32k16|m16n16k8|m8n8k4|m8n8k32|m8n8k128"
#define PTX_SCOPE " cta|cluster|gpu|sys?"

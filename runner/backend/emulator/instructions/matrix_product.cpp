#include "backend/emulator/instructions/matrix.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace products {

void run_product(Context& context, const Op& op, Mask lanes) {
    require_whole_warp(context, op, lanes);
    const auto& held = *static_cast<const HeldProduct*>(op.detail);
    hopper::Cells a, b, sums;
    gather_cells(context, held.a, a);
    gather_cells(context, held.b, b);
    gather_cells(context, held.c, sums);
    hopper::multiply_add(held.product, a, b, held.partners_in(context, op), sums);
    scatter_cells(context, held.d, sums);
}

void decode_product(Emitter& out, const Operation& /*unused*/) {
    const auto product = hopper::matrix_product_of(out.instruction());
    if (!product) throw Refusal();
    emit_meeting(out);
    HeldProduct held{*product,
                     read_matrix(out, out.operand(1), product->a),
                     read_matrix(out, out.operand(2), product->b),
                     read_matrix(out, out.operand(3), product->c),
                     result_matrix(out, out.operand(0), product->d),
                     hopper::dense_partners(*product)};
    if (product->is_sparse) {
        held.metadata = out.source(4, Type::b32);
        held.selector = static_cast<unsigned>(out.operand(5).bits);
    }
    out.emit({.run = run_product, .detail = out.keep(held)});
    write_matrix(out, out.operand(0), held.d);
}

#define LAYOUTS " sync aligned row|col row|col"
#define SUM " f16|f32|f64|s32"
#define FACTOR " f16|bf16|tf32|f64|e4m3|e5m2|s8|u8|s4|u4|b1"
#define TYPES PTX_ROUNDING "? satfinite? xor|and? popc?" SUM FACTOR FACTOR SUM

constexpr Row rows[] = {
    {"mma "
     "m8n8k4|m8n8k16|m8n8k32|m8n8k128|m16n8k4|m16n8k8|m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256" LAYOUTS
         TYPES,
     {},
     decode_product},
    {"mma sp|sp::ordered_metadata m16n8k8|m16n8k16|m16n8k32|m16n8k64|m16n8k128" LAYOUTS TYPES,
     {},
     decode_product},
    {"wmma mma" PTX_WMMA_SHAPE LAYOUTS " f16|f32 f16|f32", {}, decode_product},
    {"wmma mma" PTX_WMMA_SHAPE LAYOUTS TYPES, {}, decode_product},
};

#undef LAYOUTS
#undef SUM
#undef FACTOR
#undef TYPES

}  // namespace products
}  // namespace

std::span<const Row> matrix_product_rows() { return products::rows; }

}  // namespace flagsweep::emulator

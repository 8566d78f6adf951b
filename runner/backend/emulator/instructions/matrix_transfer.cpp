#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/instructions/matrix.hpp"
#include "backend/emulator/instructions/table.hpp"

// Lane n gives the address of row n: as an operand of `ldmatrix`, or from a base and a stride in `wmma`.
namespace flagsweep::emulator {
namespace {
namespace transfers {

/// A row counts as accessed by the lane that gives its address, and the whole warp then sees the result.
template <typename T>
void watch_rows(Context& context, const Op& op, const hopper::Fragment& fragment, Lanes<std::byte*> places,
                const hopper::Cells& stored) {
    const unsigned step = op.access_bytes / sizeof(T);
    if (!op.writes) context.watch->on_matrix_load();
    for (unsigned column = 0; column < fragment.columns; column += step) {
        if (!op.writes) context.watch->on_load(context, op, row_lanes(fragment), places);
        for (unsigned row = 0; op.writes && row < fragment.rows; ++row) {
            bool changes = false;
            for (unsigned next = 0; next < step; ++next)
                changes |= std::memcmp(places[row] + next * sizeof(T),
                                       &stored[row * fragment.columns + column + next], sizeof(T)) != 0;
            context.watch->on_write(context, op, row, places[row], op.access_bytes, changes);
        }
        for (unsigned row = 0; row < fragment.rows; ++row) places[row] += op.access_bytes;
    }
    context.watch->on_warp_meeting(context);
}

template <typename T>
void run_transfer(Context& context, const Op& op, Mask lanes) {
    require_whole_warp(context, op, lanes);
    const auto& matrix = *static_cast<const HeldMatrix*>(op.detail);
    const unsigned columns = matrix.fragment.columns;
    Lanes<std::byte*> rows;
    locate_rows(context, op, matrix.fragment, rows);
    hopper::Cells cells;
    if (op.writes) gather_cells(context, matrix, cells);
    if (context.watch != nullptr) watch_rows<T>(context, op, matrix.fragment, rows, cells);
    for (unsigned row = 0; row < matrix.fragment.rows; ++row) {
        u64* const held = &cells[std::size_t{row} * columns];
        for (unsigned column = 0; column < columns; ++column) {
            T value{};
            if (op.writes) {
                value = static_cast<T>(held[column]);
                std::memcpy(rows[row] + column * sizeof(T), &value, sizeof(T));
            } else {
                std::memcpy(&value, rows[row] + column * sizeof(T), sizeof(T));
                held[column] = value;
            }
        }
    }
    if (!op.writes) scatter_cells(context, matrix, cells);
    if (context.watch != nullptr) context.watch->after_reading();
}

Handler handler_for(const hopper::Fragment& fragment) {
    switch (hopper::cell_bytes(fragment.element)) {
        case 1: return run_transfer<u8>;
        case 2: return run_transfer<u16>;
        case 4: return run_transfer<u32>;
        default: return run_transfer<u64>;
    }
}

void emit_transfer(Emitter& out, Op op, const hopper::Fragment& fragment) {
    const HeldMatrix* matrix = out.keep(op.writes ? read_matrix(out, out.operand(1), fragment)
                                                  : result_matrix(out, out.operand(0), fragment));
    op.run = handler_for(fragment);
    op.detail = matrix;
    out.emit(op);
    if (!op.writes) write_matrix(out, out.operand(0), *matrix);
}

/// Sources: the base and the stride. `immediate` is the bits of an element.
void run_row_addresses(Context& context, const Op& op, Mask lanes) {
    require_whole_warp(context, op, lanes);
    const u64 base = read_lane(context, op.sources[0], 0);
    const u32* strides = context.at<u32>(op.sources[1]);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        if (read_lane(context, op.sources[0], lane) != base || strides[lane] != strides[0])
            crash(context, op, lane,
                  "a wmma load or store needs the same address and stride in all lanes of the warp");
        write_lane(context, op.results[0], lane, base + u64{lane} * strides[0] * op.immediate / 8);
    }
}

void decode_wmma(Emitter& out, const Operation& /*unused*/) {
    const auto transfer = hopper::matrix_transfer_of(out.instruction());
    if (!transfer) throw Refusal();
    const hopper::Fragment& fragment = transfer->fragment;
    const bool writes = out.has("store");
    emit_meeting(out);
    Op op = begin_access(out, out.operand(writes ? 0 : 1), space_of(out), transfer->alignment, writes);
    const Slot stride = out.operand_count() > 2
                            ? out.source(2, Type::u32)
                            : out.constant(u64{fragment.columns} * transfer->elements_per_cell);
    const Slot addresses = out.scratch(op.sources[0].width);
    out.emit({.run = run_row_addresses,
              .sources = {op.sources[0], stride},
              .results = {addresses},
              .immediate = 8 * hopper::cell_bytes(fragment.element) / transfer->elements_per_cell});
    op.sources[0] = addresses;
    emit_transfer(out, op, fragment);
}

void decode_tiles(Emitter& out, const Operation& /*unused*/) {
    const bool writes = out.instruction().opcode == "stmatrix";
    const unsigned count = out.has("x4") ? 4 : out.has("x2") ? 2 : 1;
    emit_meeting(out);
    emit_transfer(out, begin_access(out, out.operand(writes ? 0 : 1), space_of(out), 16, writes),
                  hopper::tiles(count, out.has("trans")));
}

void run_transpose(Context& context, const Op& op, Mask lanes) {
    require_whole_warp(context, op, lanes);
    const auto& [from, to] = *static_cast<const MatrixMove*>(op.detail);
    hopper::Cells cells;
    gather_cells(context, from, cells);
    scatter_cells(context, to, cells);
}

void decode_transpose(Emitter& out, const Operation& /*unused*/) {
    emit_meeting(out);
    const MatrixMove* move = out.keep(MatrixMove{read_matrix(out, out.operand(1), hopper::tiles(1, false)),
                                                 result_matrix(out, out.operand(0), hopper::tiles(1, true))});
    out.emit({.run = run_transpose, .detail = move});
    write_matrix(out, out.operand(0), move->back());
}

constexpr Row rows[] = {
    {"wmma load|store a|b|c|d sync aligned row|col" PTX_WMMA_SHAPE
     " global|shared|shared::cta? f16|bf16|tf32|f32|f64|s8|u8|s4|u4|b1|s32",
     {},
     decode_wmma},
    {"ldmatrix|stmatrix sync aligned m8n8 x1|x2|x4 trans? shared|shared::cta? b16", {}, decode_tiles},
    {"movmatrix sync aligned m8n8 trans b16", {}, decode_transpose},
};

}  // namespace transfers
}  // namespace

std::span<const Row> matrix_transfer_rows() { return transfers::rows; }

}  // namespace flagsweep::emulator

#include "backend/emulator/instructions/matrix.hpp"
#include "backend/emulator/trace/rules.hpp"

// The rules for instructions that move a matrix between memory and a warp's registers, or among its lanes.
namespace flagsweep::emulator::trace {
namespace {
namespace matrix_moves {

struct MatrixAccess {
    Site site;
    Op real;
    Traced address;

    const HeldMatrix& matrix() const { return *static_cast<const HeldMatrix*>(real.detail); }
};

/// The memory that a load or store reaches.
class RowShadows {
public:
    RowShadows(Context& context, const MatrixAccess& access)
        : fragment_(access.matrix().fragment),
          bytes_(hopper::cell_bytes(fragment_.element)),
          column_bits_(std::countr_zero(fragment_.columns)) {
        for (const unsigned row : LanesIn(row_lanes(fragment_) & access.address.marked(context)))
            misled_ = std::max(misled_, taint_of_address(context, access.address, row));
        if (misled_ != 0) tracer_of(context).address_taint = misled_;
        locate_rows(context, access.real, fragment_, starts_);
        if (misled_ != 0) tracer_of(context).address_taint = 0;
        for (unsigned row = 0; row < fragment_.rows; ++row) {
            const bool is_near = row > 0 && areas_[row - 1].holds(starts_[row]);
            areas_[row] = is_near ? areas_[row - 1] : context.shadow->area_of(context, row, starts_[row]);
            is_marked_ |= areas_[row].is_marked();
        }
    }

    bool is_marked() const { return is_marked_ || misled_ != 0; }

    std::array<Cell, 2> read(unsigned item, unsigned lane) const {
        const unsigned cell = fragment_.cells[item * warp_size + lane];
        return with_misleading(areas_[cell >> column_bits_].read(place_of(cell), bytes_));
    }
    void write(unsigned item, unsigned lane, const std::array<Cell, 2>& cells) const {
        const unsigned cell = fragment_.cells[item * warp_size + lane];
        areas_[cell >> column_bits_].write(place_of(cell), bytes_, with_misleading(cells));
    }

private:
    const std::byte* place_of(unsigned cell) const {
        return starts_[cell >> column_bits_] + std::size_t{cell & (fragment_.columns - 1)} * bytes_;
    }
    std::array<Cell, 2> with_misleading(const std::array<Cell, 2>& cells) const {
        if (misled_ == 0) return cells;
        return {cells[0].with_taint(misled_), cells[1].with_taint(misled_)};
    }

    const hopper::Fragment& fragment_;
    unsigned bytes_;
    int column_bits_;
    Lanes<std::byte*> starts_;
    Lanes<Area> areas_;
    Taint misled_ = 0;
    bool is_marked_ = false;
};

Traced held_in(Slot slot) { return {slot, slot, slot.width == Width::wide ? Type::b64 : Type::b32}; }

void run_load(Context& context, const MatrixAccess& access, Mask lanes) {
    require_whole_warp(context, access.real, lanes);
    const RowShadows rows(context, access);
    const unsigned packed = access.matrix().fragment.items_per_register();
    const auto piece_from = [&](unsigned item, unsigned lane) {
        const Piece first = rows.read(item, lane)[0].piece(0);
        if (packed == 2) return first;
        const Piece second = rows.read(item + 1, lane)[0].piece(0);
        return Piece{std::max(taint_of_byte(context, access.site, lane, first),
                              taint_of_byte(context, access.site, lane, second))};
    };
    for (unsigned item = 0; const Slot slot : access.matrix().slots) {
        const Traced target = held_in(slot);
        target.clear(context, lanes);
        for (unsigned lane = 0; rows.is_marked() && lane < warp_size; ++lane)
            target.set(context, lane,
                       packed == 1 ? rows.read(item, lane)
                                   : std::array<Cell, 2>{Cell::of(piece_from(item, lane),
                                                                  piece_from(item + packed / 2, lane))});
        item += packed;
    }
}

/// No instruction stores a matrix of bytes.
void run_store(Context& context, const MatrixAccess& access, Mask lanes) {
    require_whole_warp(context, access.real, lanes);
    const RowShadows rows(context, access);
    const HeldMatrix& matrix = access.matrix();
    const unsigned packed = matrix.fragment.items_per_register();
    for (unsigned item = 0; item < matrix.fragment.items(); ++item) {
        const Traced source = held_in(matrix.slots[item / packed]);
        for (const unsigned lane : LanesIn(rows.is_marked() ? lanes : source.marked(context))) {
            std::array<Cell, 2> cells = source.cells(context, lane);
            if (packed == 2) cells[0] = Cell::of(cells[0].piece(item % 2), {});
            rows.write(item, lane, cells);
        }
    }
}

void run_transposition(Context& context, const MatrixMove* const& move, Mask /*lanes*/) {
    const auto& [from, to] = *move;
    std::array<Piece, 2 * std::size_t{warp_size}> pieces;
    for (unsigned index = 0; index < pieces.size(); ++index)
        pieces[from.fragment.cells[index]] =
            shadow_of(context, from.slots[0]).get(index % warp_size).piece(index / warp_size);
    for (unsigned lane = 0; lane < warp_size; ++lane)
        shadow_of(context, to.slots[0])
            .set(lane,
                 Cell::of(pieces[to.fragment.cells[lane]], pieces[to.fragment.cells[warp_size + lane]]));
}

}  // namespace matrix_moves
}  // namespace

std::size_t execute_matrix_instruction(Instrumenter& in) {
    in.execute();
    return in.own_op([](const Op& op) { return op.detail != nullptr; }).value();
}

void trace_matrix_access(Instrumenter& in) {
    using namespace matrix_moves;
    Emitter& out = in.out();
    const bool writes = out.operand(0).kind == ptx::Operand::Kind::address;
    MatrixAccess access{.site = in.site(), .address = base_of(in, out.operand(writes ? 0 : 1))};
    const std::size_t index = execute_matrix_instruction(in);
    access.real = out.function().ops[index];
    in.insert(index, writes ? in.op_for<run_store>(access) : in.op_for<run_load>(access));
}

void trace_transposition(Instrumenter& in) {
    const std::size_t index = execute_matrix_instruction(in);
    in.emit<matrix_moves::run_transposition>(
        static_cast<const MatrixMove*>(in.out().function().ops[index].detail));
}

}  // namespace flagsweep::emulator::trace

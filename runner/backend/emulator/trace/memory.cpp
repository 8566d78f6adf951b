#include <fmt/core.h>

#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/trace/judgement.hpp"
#include "backend/emulator/trace/numbers.hpp"

// The rules for loads, stores, copies and atomics.
namespace flagsweep::emulator::trace {
namespace {

struct Transfer {
    Site site;
    Op real;
    Traced address;
    std::vector<Traced> values;
    std::vector<Traced> results;  // of an atomic
    Type type = Type::b32;
    bool is_shared = false;
    std::string update;  // of an atomic
};

bool has_locator(const Op& op) { return op.locate != nullptr; }

/// Gives the lanes whose addresses have a taint.
Mask locate_traced(Context& context, const Transfer& transfer, Mask lanes, Lanes<std::byte*>& places) {
    Mask misled = 0;
    Taint worst = 0;
    for (const unsigned lane : LanesIn(lanes & transfer.address.marked(context))) {
        const Taint taint = taint_of_address(context, transfer.address, lane);
        misled |= static_cast<Mask>(taint != 0) << lane;
        worst = std::max(worst, taint);
    }
    if (worst != 0) tracer_of(context).address_taint = worst;
    transfer.real.locate(context, transfer.real, lanes, places);
    if (worst != 0) tracer_of(context).address_taint = 0;
    return misled;
}

FLAGSWEEP_LANE_LOOP bool holds_all(const Area& area, const Lanes<std::byte*>& places, Mask lanes) {
    u64 outside = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane)
        outside |= area.holds(places[lane]) ? 0 : lane_bit<u64>[lane];
    return (outside & lanes) == 0;
}

void gather_word(const Area& area, const Lanes<std::byte*>& places, u64 offset, Mask lanes,
                 ShadowWord& word) {
    Mask marked = 0;
    for (const unsigned lane : LanesIn(lanes)) {
        const u64 index = (distance_from(area.start, places[lane]) + offset) / sizeof(u32);
        const u32 tags = word.tags[lane] = area.cells.tags[index];
        if (tags == 0) continue;
        marked |= Mask{1} << lane;
        word.values[lane] = area.cells.values[index];
        if (Cell::has_upper(tags)) word.uppers[lane] = area.cells.uppers[index];
    }
    word.marked = (word.marked & ~lanes) | marked;
}

void run_traced_load(Context& context, const Transfer& transfer, Mask lanes) {
    const auto clear = [&] {
        for (const Traced& value : transfer.values) value.clear(context, lanes);
    };
    if (transfer.is_shared && !context.shadow->shared_is_marked() &&
        (transfer.address.marked(context) & lanes) == 0)
        return clear();
    Lanes<std::byte*> places;
    const Mask misled = locate_traced(context, transfer, lanes, places);
    const u32 size = ptx::size_of(transfer.type);
    Area area = context.shadow->area_of(context, first_lane(lanes), places[first_lane(lanes)]);
    const bool is_uniform = misled == 0 && holds_all(area, places, lanes);
    if (is_uniform && !area.is_marked()) return clear();
    if (is_uniform && size == sizeof(u32) * words_in(transfer.values[0].shadow)) {
        for (std::size_t element = 0; element < transfer.values.size(); ++element)
            for (unsigned word = 0; word < size / sizeof(u32); ++word)
                gather_word(area, places, element * size + word * sizeof(u32), lanes,
                            shadow_of(context, transfer.values[element].shadow, word));
        return;
    }
    for (const unsigned lane : LanesIn(lanes)) {
        if (!area.holds(places[lane])) area = context.shadow->area_of(context, lane, places[lane]);
        const Taint from_address =
            has_lane(misled, lane) ? taint_of_address(context, transfer.address, lane) : 0;
        for (std::size_t element = 0; element < transfer.values.size(); ++element) {
            auto cells = area.read(places[lane] + element * size, size);
            if (size == 1 && cells[0].is_float())
                cells[0] = Cell::of(Shape::none, lose_track(context, transfer.site, lane));
            if (transfer.type == Type::s32 && mishap_of(cells[0].taint()) == Mishap::wrapped &&
                transfer.values[element].shadow.width == Width::wide)
                cells[0] = Cell::of(Shape::none, taint_after_reading(context, cells[0].taint(), true));
            if (from_address != 0)
                cells = {cells[0].with_taint(from_address), cells[1].with_taint(from_address)};
            transfer.values[element].set(context, lane, cells);
        }
    }
}

/// What 8 or 16 bits keep of an integer whose true value is known.
Cell cut_short(const Context& context, const Transfer& transfer, unsigned lane, const Area& area,
               const Cell& cell) {
    const u32 size = ptx::size_of(transfer.type);
    if (mishap_of(cell.taint()) != Mishap::converted || !area.type || traits(*area.type).is_float ||
        traits(*area.type).bytes != size)
        return {};
    const double count = std::ldexp(1.0, static_cast<int>(8 * size));
    const double least = traits(*area.type).is_signed ? -count / 2 : 0;
    if (cell.value >= least && cell.value < least + count) return {};
    Tracer& tracer = tracer_of(context);
    return Cell::of(
        Shape::none,
        tracer.note(Mishap::conversion, tracer.origin_of(cell.taint()).line, context, [&](Event& event) {
            const double kept = cell.value - std::floor((cell.value - least) / count) * count;
            event.what = Tracer::in_thread(
                fmt::format("{:.0f}, made from a float, does not fit {} and is stored as {:.0f}", cell.value,
                            to_string(*area.type), kept),
                transfer.site, context, lane);
        }));
}

void run_traced_store(Context& context, const Transfer& transfer, Mask lanes) {
    Mask marked = transfer.address.marked(context);
    for (const Traced& value : transfer.values) marked |= value.marked(context);
    if ((marked & lanes) == 0 && transfer.is_shared && !context.shadow->shared_is_marked()) return;
    Lanes<std::byte*> places;
    const Mask misled = locate_traced(context, transfer, lanes, places);
    const u32 size = ptx::size_of(transfer.type);
    Area area = context.shadow->area_of(context, first_lane(lanes), places[first_lane(lanes)]);
    const bool is_uniform = misled == 0 && holds_all(area, places, lanes);
    if (is_uniform && (marked & lanes) == 0 && !area.is_marked()) return;
    if (is_uniform && size >= sizeof(u32)) {
        if ((marked & lanes) != 0) area.mark();
        for (std::size_t element = 0; element < transfer.values.size(); ++element) {
            for (unsigned word = 0; word < size / sizeof(u32); ++word) {
                const ShadowWord& shadow = shadow_of(context, transfer.values[element].shadow, word);
                // The lowest lane wins, as with the real bits.
                for (unsigned lane = warp_size; lane-- > 0;)
                    if (has_lane(lanes, lane))
                        area.cells.set(
                            (distance_from(area.start, places[lane]) + element * size) / sizeof(u32) + word,
                            shadow.get(lane));
            }
        }
        return;
    }
    for (unsigned lane = warp_size; lane-- > 0;) {
        if (!has_lane(lanes, lane)) continue;
        if (!area.holds(places[lane])) area = context.shadow->area_of(context, lane, places[lane]);
        const Taint from_address =
            has_lane(misled, lane) ? taint_of_address(context, transfer.address, lane) : 0;
        for (std::size_t element = 0; element < transfer.values.size(); ++element) {
            auto cells = transfer.values[element].cells(context, lane);
            if (size < sizeof(u32) && cells[0].piece(0).shape() == Shape::integer)
                cells[0] = cut_short(context, transfer, lane, area, cells[0]);
            if (size == 1 && cells[0].piece(0).is_float())
                cells[0] = Cell::of(Shape::none, lose_track(context, transfer.site, lane));
            if (from_address != 0)
                cells = {cells[0].with_taint(from_address), cells[1].with_taint(from_address)};
            area.write(places[lane] + element * size, size, cells);
        }
    }
}

/// Scalar arguments are inputs too.
void run_parameter(Context& context, const Transfer& transfer, Mask lanes) {
    const Traced& value = transfer.values[0];
    value.clear(context, lanes);
    const double amount = tracer_of(context).perturbation;
    if (amount == 0 || !ptx::is_float(transfer.type)) return;
    const u64 bits = read_lane(context, value.real, first_lane(lanes));
    const double real = real_value(transfer.type, bits);
    if (!std::isfinite(real)) return;
    const auto cells = cells_of(transfer.type, {real, perturbed({real}, amount, bits)});
    for (const unsigned lane : LanesIn(lanes)) value.set(context, lane, cells);
}

void run_traced_copy(Context& context, const Transfer& transfer, Mask lanes) {
    const Op& copy = transfer.real;
    Lanes<std::byte*> places;
    copy.locate(context, copy, lanes, places);
    for (const unsigned lane : LanesIn(lanes)) {
        const u32 count = std::min<u32>(context.at<u32>(copy.sources[3])[lane], copy.access_bytes);
        const Area to = context.shadow->area_of(context, lane, places[lane]);
        const u64 address = context.at<u64>(copy.sources[1])[lane] + context.at<u64>(copy.sources[2])[lane];
        const std::byte* source = count == 0 ? places[lane] : resolve(context, copy, lane, address, 1, false);
        const Area from = context.shadow->area_of(context, lane, source);
        if (!from.is_marked() && !to.is_marked()) continue;
        for (u32 done = 0; done < copy.access_bytes; done += sizeof(u32)) {
            const u32 left = done < count && from.holds(source + done) ? count - done : 0;
            to.write(places[lane] + done, sizeof(u32),
                     left < 2 ? std::array<Cell, 2>() : from.read(source + done, left < 4 ? 2 : 4));
        }
    }
}

/// One lane's atomic on one element.
struct AtomicStep {
    u64 before = 0;
    u64 operand = 0;
    u64 after = 0;
    std::array<Cell, 2> old_cells;
    std::array<Cell, 2> operand_cells;
};

std::array<Cell, 2> float_sum(const Context& context, const Transfer& transfer, unsigned lane,
                              const AtomicStep& update) {
    static const Formula& sum = *find_formula("add");
    const Tracer& tracer = tracer_of(context);
    std::array<Cell, 2> cells{};
    for (unsigned half = 0; half < halves_in(transfer.type); ++half) {
        const auto number = [&](u64 bits, std::array<Cell, 2> own) {
            if (half == 1) own[0] = Cell::of(own[0].piece(1), {});
            return known_number(context, transfer.site, lane, transfer.type, bits >> 16 * half, own);
        };
        const std::array<Number, 2> terms{number(update.before, update.old_cells),
                                          number(update.operand, update.operand_cells)};
        Number result{real_value(transfer.type, update.after >> 16 * half), terms[0].truth + terms[1].truth};
        if (tracer.rounding_line == transfer.site.line && std::isfinite(result.real))
            result.truth =
                result.truth + (DoubleDouble{result.real} - exact_sum(terms[0].real, terms[1].real));
        if (std::isnan(result.truth.high)) result.truth = {terms[0].truth.high + terms[1].truth.high};
        const Step step{sum, transfer.site, transfer.type, terms};
        if (terms[0].taint + terms[1].taint != 0 || !result.is_within(tracer.limit()) ||
            !std::isfinite(result.real))
            judge_step(context, lane, step, result);
        if (tracer.gauges_steps()) gauge_step(context, lane, step, result, 2, 0);
        const auto made = cells_of(transfer.type, result);
        cells = half == 0 ? made : std::array<Cell, 2>{cells[0].with(1, made[0].piece(0))};
    }
    return cells;
}

std::array<Cell, 2> updated_cells(const Context& context, const Transfer& transfer, unsigned lane,
                                  const AtomicStep& update) {
    if (ptx::is_float(transfer.type)) return float_sum(context, transfer, lane, update);
    if (transfer.update == "exch" || transfer.update == "cas" || transfer.update == "min" ||
        transfer.update == "max")
        return update.after == update.operand ? update.operand_cells : update.old_cells;
    const Cell& old = update.old_cells[0];
    const Cell& operand = update.operand_cells[0];
    const Taint inherited =
        std::max(old.taint(), mishap_of(operand.taint()) == Mishap::absent_zero ? 0 : operand.taint());
    if (transfer.update != "add" || ptx::size_of(transfer.type) != sizeof(u32) ||
        !tracer_of(context).diagnoses())
        return {Cell::of(Shape::none, mishap_of(inherited) >= Mishap::lost ? inherited : 0)};
    const auto value = [](const Cell& cell, u64 bits) {
        return cell.piece(0).shape() == Shape::integer ? cell.value : static_cast<s32>(bits);
    };
    const double a = value(old, update.before);
    const double b = value(operand, update.operand);
    return {integer_result(context, transfer.site, lane, a + b, inherited,
                           [&] { return fmt::format("{:.0f} + {:.0f}", a, b); })};
}

/// Runs the real atomic a lane at a time, since lanes may update one place.
void run_traced_atomic(Context& context, const Transfer& transfer, Mask lanes) {
    const Op& real = transfer.real;
    const u32 size = ptx::size_of(transfer.type);
    Lanes<std::byte*> places;
    const Mask misled = locate_traced(context, transfer, lanes, places);
    Area area;
    for (const unsigned lane : LanesIn(lanes)) {
        if (!area.holds(places[lane])) area = context.shadow->area_of(context, lane, places[lane]);
        const Taint from_address =
            has_lane(misled, lane) ? taint_of_address(context, transfer.address, lane) : 0;
        std::array<AtomicStep, 4> updates;
        for (std::size_t element = 0; element < transfer.values.size(); ++element) {
            const u64 operand = read_lane(context, transfer.values[element].real, lane);
            updates[element] = {.operand = bits_at(reinterpret_cast<const std::byte*>(&operand), size),
                                .operand_cells = transfer.values[element].cells(context, lane)};
        }
        real.run(context, real, Mask{1} << lane);
        for (std::size_t element = 0; element < transfer.values.size(); ++element) {
            const std::byte* place = places[lane] + element * size;
            AtomicStep& update = updates[element];
            update.before = read_lane(context, real.results[element], lane);
            update.after = bits_at(place, size);
            update.old_cells = area.read(place, size);
            auto cells = updated_cells(context, transfer, lane, update);
            if (from_address != 0) cells[0] = cells[0].with_taint(from_address);
            area.write(place, size, cells);
            if (!transfer.results.empty()) transfer.results[element].set(context, lane, update.old_cells);
        }
    }
}

Transfer begin_transfer(Instrumenter& in, const ptx::Operand& address) {
    Emitter& out = in.out();
    return {.site = in.site(),
            .address = base_of(in, address),
            .type = out.instruction().type().value_or(Type::b32),
            .is_shared = space_of(out) == ptx::Space::shared};
}

/// Ahead of the real access, which may overwrite its own address.
template <auto run>
void insert_before_access(Instrumenter& in, Transfer transfer) {
    const std::size_t index = *in.own_op(has_locator);
    transfer.real = in.out().function().ops[index];
    in.insert(index, in.op_for<run>(std::move(transfer)));
}

}  // namespace

Traced base_of(Instrumenter& in, const ptx::Operand& address) {
    if (!in.diagnoses() || address.elements.size() != 1 || !address.elements[0].is_register()) return {};
    return in.source(address.elements[0], in.out().source_function().registers[address.elements[0].reg].type);
}

Taint taint_of_address(const Context& context, const Traced& base, unsigned lane) {
    const auto cells = base.cells(context, lane);
    const Taint taint = std::max(cells[0].taint(), cells[1].taint());
    return mishap_of(taint) >= Mishap::nonfinite ? taint : 0;
}

void trace_load(Instrumenter& in) {
    Emitter& out = in.out();
    Transfer transfer = begin_transfer(in, out.operand(1));
    in.execute();
    for (const ptx::Operand& element : elements_of(out, out.operand(0)))
        transfer.values.push_back(in.result(element, transfer.type));
    if (in.own_op(has_locator))
        insert_before_access<run_traced_load>(in, std::move(transfer));
    else
        in.emit<run_parameter>(std::move(transfer));
}

void trace_store(Instrumenter& in) {
    Emitter& out = in.out();
    Transfer transfer = begin_transfer(in, out.operand(0));
    for (const ptx::Operand& element : elements_of(out, out.operand(1)))
        transfer.values.push_back(in.source(element, transfer.type));
    in.execute();
    insert_before_access<run_traced_store>(in, std::move(transfer));
}

void trace_copy(Instrumenter& in) {
    if (in.out().has("bulk")) return trace_bulk_copy(in);
    if (!in.out().has("ca") && !in.out().has("cg")) return trace_bits(in);
    in.execute();
    insert_before_access<run_traced_copy>(in, {});
}

void trace_atomic(Instrumenter& in) {
    Emitter& out = in.out();
    const std::size_t address = out.instruction().opcode == "atom" ? 1 : 0;
    Transfer transfer = begin_transfer(in, out.operand(address));
    for (const char* update : {"add", "cas", "exch", "min", "max"})
        if (out.has(update)) transfer.update = update;
    if (ptx::is_float(transfer.type)) transfer.site = in.float_site(precision_of(transfer.type));
    for (const ptx::Operand& element : elements_of(out, out.operand(address + (out.has("cas") ? 2 : 1))))
        transfer.values.push_back(in.source(element, transfer.type));
    in.execute();
    if (address == 1)
        for (const ptx::Operand& element : elements_of(out, out.operand(0)))
            transfer.results.push_back(in.result(element, transfer.type));
    Op& op = out.function().ops[*in.own_op(has_locator)];
    transfer.real = op;
    const Op wrapper = in.op_for<run_traced_atomic>(std::move(transfer));
    op.run = wrapper.run;
    op.detail = wrapper.detail;
}

}  // namespace flagsweep::emulator::trace

#include <fmt/core.h>

#include "backend/emulator/trace/rules.hpp"

// The rules for instructions that move bits between registers.
namespace flagsweep::emulator::trace {
namespace {

FLAGSWEEP_LANE_LOOP void copy_word(const ShadowWord& from, ShadowWord& to, Mask lanes) {
    if ((from.marked & lanes) == 0) return to.clear(lanes);
    if (&from == &to) return;
    to.marked = (from.marked & lanes) | (to.marked & ~lanes);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const u32 chosen = lane_select<u32>(lanes, lane);
        to.tags[lane] = (from.tags[lane] & chosen) | (to.tags[lane] & ~chosen);
    }
    for (const auto plane : {&ShadowWord::values, &ShadowWord::uppers}) {
        const double* __restrict source = (from.*plane).data();
        double* __restrict target = (to.*plane).data();
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            const double value = source[lane];
            const double old = target[lane];
            target[lane] = (u64{lanes} & lane_bit<u64>[lane]) != 0 ? value : old;
        }
    }
}

void copy_shadow(const Context& context, const Traced& from, const Traced& to, Mask lanes) {
    for (unsigned word = 0; word < words_in(to.shadow); ++word) {
        if (word < words_in(from.shadow))
            copy_word(shadow_of(context, from.shadow, word), shadow_of(context, to.shadow, word), lanes);
        else
            shadow_of(context, to.shadow, word).clear(lanes);
    }
}

struct Selection {
    Traced result;
    Traced if_true;
    Traced if_false;
    std::optional<Slot> condition;
};

void run_selection(Context& context, const Selection& selection, Mask lanes) {
    const Mask chosen = selection.condition ? *context.at<Mask>(*selection.condition) : all_lanes;
    if ((lanes & chosen) != 0) copy_shadow(context, selection.if_true, selection.result, lanes & chosen);
    if ((lanes & ~chosen) != 0) copy_shadow(context, selection.if_false, selection.result, lanes & ~chosen);
}

/// Between a register and its parts of 16 or 32 bits.
struct Packing {
    Traced whole;
    std::vector<Traced> parts;
    bool unpacks = false;
};

void run_packing(Context& context, const Packing& packing, Mask lanes) {
    const auto count = static_cast<unsigned>(packing.parts.size());
    if (ptx::size_of(packing.whole.type) == 4 * count) {
        for (unsigned index = 0; index < count; ++index) {
            ShadowWord& word = shadow_of(context, packing.whole.shadow, index);
            ShadowWord& part = shadow_of(context, packing.parts[index].shadow);
            packing.unpacks ? copy_word(word, part, lanes) : copy_word(part, word, lanes);
        }
        return;
    }
    for (unsigned index = 0; index < count; index += 2) {
        ShadowWord& word = shadow_of(context, packing.whole.shadow, index / 2);
        ShadowWord& low = shadow_of(context, packing.parts[index].shadow);
        ShadowWord& high = shadow_of(context, packing.parts[index + 1].shadow);
        if (packing.unpacks) {
            low.clear(lanes);
            high.clear(lanes);
            for (const unsigned lane : LanesIn(lanes & word.marked)) {
                low.set(lane, Cell::of(word.get(lane).piece(0), {}));
                high.set(lane, Cell::of(word.get(lane).piece(1), {}));
            }
        } else {
            word.clear(lanes);
            for (const unsigned lane : LanesIn(lanes & (low.marked | high.marked)))
                word.set(lane, Cell::of(low.get(lane).piece(0), high.get(lane).piece(0)));
        }
    }
}

/// Lanes may meet from different instructions, so a shadow travels on a tray. A shuffle of lane numbers tells
/// where to find it, and the real shuffle then keeps the lanes together until all have looked.
struct Shuffle {
    Site site;
    Traced value;
    Traced result;
    Slot own_lane;     // plus one
    Slot source_lane;  // likewise, or 0 for one that takes no part
    Slot selector;
    bool is_butterfly = false;
    bool is_down = false;
};

void run_offer(Context& context, const Shuffle& shuffle, Mask lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane)
        if (has_lane(lanes, lane)) context.at<u32>(shuffle.own_lane)[lane] = lane + 1;
    copy_word(shadow_of(context, shuffle.value.shadow), context.shadow->tray(context), lanes);
}

/// A sum may take a zero from beyond the last lane, unless that lane was to pass on the values of others.
Taint absent_taint(const Context& context, const Shuffle& shuffle, unsigned lane, Mask lanes) {
    const u32 offset = context.at<u32>(shuffle.selector)[lane] % warp_size;
    const u32 wanted = shuffle.is_butterfly ? lane ^ offset : shuffle.is_down ? lane + offset : offset;
    const bool is_beyond = wanted >= static_cast<u32>(std::bit_width(lanes));
    const bool relays_nothing =
        shuffle.is_down || (shuffle.is_butterfly && (lane < offset || lane % std::max(offset, 1U) == 0));
    return tracer_of(context).note(is_beyond && relays_nothing ? Mishap::absent_zero : Mishap::shuffle,
                                   shuffle.site, context, lane, [&] {
                                       return fmt::format(
                                           "a shuffle among lanes {:#010x} reads from a lane that takes no "
                                           "part, and gets an undefined value (0 on an H100)",
                                           lanes);
                                   });
}

void run_take(Context& context, const Shuffle& shuffle, Mask lanes) {
    const ShadowWord& tray = context.shadow->tray(context);
    ShadowWord& result = shadow_of(context, shuffle.result.shadow);
    const u32* sources = context.at<u32>(shuffle.source_lane);
    const bool diagnoses = tracer_of(context).diagnoses();
    if (tray.marked == 0 && !diagnoses) return result.clear(lanes);
    for (const unsigned lane : LanesIn(lanes))
        result.set(lane,
                   sources[lane] != 0
                       ? tray.get(sources[lane] - 1)
                       : Cell::of(Shape::none, diagnoses ? absent_taint(context, shuffle, lane, lanes) : 0));
}

}  // namespace

void trace_move(Instrumenter& in) {
    Emitter& out = in.out();
    const bool unpacks = out.operand(0).kind == ptx::Operand::Kind::vector;
    const std::vector<ptx::Operand>& parts = out.operand(unpacks ? 0 : 1).elements;
    if (out.operand(1).negated || (!parts.empty() && ptx::size_of(out.type()) < 2 * parts.size()))
        return trace_bits(in);
    if (parts.size() < 2) {
        if (unpacks) return trace_bits(in);
        const Traced from = in.source(parts.empty() ? out.operand(1) : parts[0], out.type());
        in.execute();
        return in.emit<run_selection>(Selection{in.result(out.operand(0), out.type()), from});
    }
    Packing packing{.unpacks = unpacks};
    if (unpacks) packing.whole = in.source(out.operand(1), out.type());
    for (std::size_t index = 0; !unpacks && index < parts.size(); ++index)
        packing.parts.push_back(in.source(parts[index], Type::b32));
    in.execute();
    if (!unpacks) packing.whole = in.result(out.operand(0), out.type());
    for (std::size_t index = 0; unpacks && index < parts.size(); ++index)
        packing.parts.push_back(in.result(parts[index], Type::b32));
    in.emit<run_packing>(packing);
}

void trace_selection(Instrumenter& in) {
    Emitter& out = in.out();
    if (out.operand(1).negated || out.operand(2).negated) return trace_bits(in);
    Selection selection{.if_true = in.source(out.operand(1), out.type()),
                        .if_false = in.source(out.operand(2), out.type())};
    in.execute();
    selection.result = in.result(out.operand(0), out.type());
    selection.condition = out.source(3, Type::pred);
    in.emit<run_selection>(selection);
}

void trace_shuffle(Instrumenter& in) {
    Emitter& out = in.out();
    Shuffle shuffle{.site = in.site(),
                    .value = in.source(out.operand(1), Type::b32),
                    .is_butterfly = out.has("bfly"),
                    .is_down = out.has("down")};
    in.execute();
    const ptx::Operand& destination = out.operand(0);
    shuffle.result =
        in.result(destination.elements.empty() ? destination : destination.elements[0], Type::b32);
    const std::size_t real = *in.own_op([](const Op& op) { return op.flow == Flow::collective; });
    Op numbers = out.function().ops[real];
    shuffle.selector = numbers.sources[2];
    numbers.sources[1] = shuffle.own_lane = out.scratch(Width::narrow);
    numbers.results[0] = shuffle.source_lane = out.scratch(Width::narrow);
    numbers.results[1] = out.scratch(Width::predicate);
    in.insert(real, in.op_for<run_take>(shuffle));
    in.insert(real, numbers);
    in.insert(real, in.op_for<run_offer>(shuffle));
}

}  // namespace flagsweep::emulator::trace

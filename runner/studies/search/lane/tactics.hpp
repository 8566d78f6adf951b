#pragma once

#include "studies/search/lane/arena.hpp"

// What a lane does before and after each launch.
namespace flagsweep::search {

enum class Tactic : u32 {
    enumerate,
    sample,  // random inputs, which tell how common a gap is
    climb,   // keep what raises a record's score
    bisect,  // close in on a sign change, a branch or an overflow: the half where the output moves most
    shrink,  // toward a zero that the output only touches
    swell,   // toward a pole
    refine,  // climb from a good try of an earlier episode
};

/// The same for all lanes of a stripe, so that a warp does not diverge.
struct Approach {
    Tactic tactic;
    u32 record;
    u32 output;   // the slot that it watches
    u32 opening;  // the generations that it spends on finding a start
    bool by_value;
    bool watches_other;
};

HOST_OR_DEVICE Approach approach_of(const Arena& arena, u32 stripe) {
    const Brief& brief = *arena.brief;
    if (brief.mode != Mode::hunt) return {brief.mode == Mode::sample ? Tactic::sample : Tactic::enumerate};
    const u64 word = Dice(~brief.seed, stripe).word();
    const u32 lot = word & 15;
    Tactic tactic = lot < 2    ? Tactic::sample
                    : lot < 7  ? Tactic::bisect
                    : lot < 9  ? Tactic::shrink
                    : lot < 10 ? Tactic::swell
                    : lot < 13 ? Tactic::climb
                               : Tactic::refine;
    if (tactic == Tactic::refine && brief.elites == 0) tactic = Tactic::climb;
    const bool is_hasty = (word >> 6 & 1) != 0;
    return {tactic,
            static_cast<u32>(word >> 4 & 3) % record_count,
            arena.inputs + static_cast<u32>((word >> 32) * arena.outputs >> 32),
            tactic == Tactic::bisect ? (is_hasty ? 2U : 5U) : (is_hasty ? 4U : 20U),
            (word >> 7 & 1) != 0,
            (word >> 8 & 1) != 0};
}

HOST_OR_DEVICE const u64* elite_of(const Arena& arena, u32 lane) {
    return arena.elites +
           Dice(arena.brief->seed + 1, lane).below(arena.brief->elites) * (arena.inputs + 1ULL);
}

HOST_OR_DEVICE u64 enumerated_place(const Arena& arena, u32 lane) {
    const Brief& brief = *arena.brief;
    return (brief.first_batch + arena.states[lane].generation * brief.batch_stride) * arena.lanes + lane;
}

HOST_OR_DEVICE u64 enumerated_point(const Arena& arena, u32 lane) {
    const Brief& brief = *arena.brief;
    const u64 place = lesser(enumerated_place(arena, lane), brief.points - 1);
    return brief.pass == 0 ? place : (place * brief.step_between_lanes + brief.pass) % brief.points;
}

HOST_OR_DEVICE void choose_try(const Arena& arena, u32 lane, const Point& next) {
    const Approach approach = approach_of(arena, lane / arena.lanes_in_stripe);
    LaneState& state = arena.states[lane];
    if (approach.tactic == Tactic::enumerate) {
        u64 rest = enumerated_point(arena, lane);
        for (u32 index = 0; index + 1 < next.size; ++index) {
            const Domain& domain = next.domain(index);
            next[index] = domain.low + rest % (domain.high - domain.low + 1);
            rest /= domain.high - domain.low + 1;
        }
        next[next.size - 1] = next.domain(next.size - 1).low + rest;
        return;
    }
    Dice dice(arena.brief->seed, static_cast<u64>(state.generation) << 32 | lane);
    if (approach.tactic == Tactic::sample) return draw_evenly(dice, next);
    if (approach.tactic == Tactic::refine && state.generation == 0) {
        const u64* elite = elite_of(arena, lane);
        for (u32 index = 0; index < next.size; ++index) next[index] = elite[index + 1];
        return;
    }
    const Point reached = arena.point(here, lane);
    if (approach.tactic == Tactic::bisect && state.generation > 0 && state.is_narrowed == 0) {
        if (state.generation >= approach.opening) {
            if (halve(reached, arena.point(there, lane), approach.by_value, next)) return;
            state.is_narrowed = 1;
        } else if (!dice.one_in(3)) {
            next.copy(reached);
            const u32 index = dice.below(next.size);
            next[index] = anything(dice, next.domain(index));
            return;
        }
    }
    if (approach.tactic != Tactic::refine && state.generation < approach.opening)
        return draw_boldly(dice, next);
    next.copy(reached);
    nudge(dice, next, state.is_narrowed != 0 || dice.one_in(4) ? 5 : 64);
}

/// Before the launches.
HOST_OR_DEVICE void propose(const Arena& arena, u32 lane) {
    if (arena.inputs == 0) return;
    const Point next = arena.point(trial, lane);
    choose_try(arena, lane, next);
    for (u32 slot = 0; slot < arena.inputs; ++slot) write_input(arena, slot, lane, next[slot]);
}

HOST_OR_DEVICE void follow_tactic(const Arena& arena, u32 lane, const Approach& approach,
                                  const Tally& tally) {
    LaneState& state = arena.states[lane];
    const Port& port = arena.ports[arena.slots[approach.output]];
    const Format& format = arena.domains[arena.slots[approach.output]].format;
    const char* watched = approach.watches_other && !port.other_is_f64 ? port.other : port.own;
    const u64 bits = load_bits(watched + arena.offset(approach.output, lane), format.bytes);
    if (approach.tactic == Tactic::bisect && state.is_narrowed == 0) {
        const u64 output = format.ordinal_of(bits);
        const u64 moved = distance(state.here_output, output);
        const bool is_opening = state.generation < approach.opening;
        if (is_opening && state.generation > 1 && moved <= distance(state.here_output, state.there_output))
            return;
        const bool is_far_end =
            is_opening ? state.generation > 0 : moved >= distance(output, state.there_output);
        (is_far_end ? state.there_output : state.here_output) = output;
        return arena.point(is_far_end ? there : here, lane).copy(arena.point(trial, lane));
    }
    u64 guide = tally.score(approach.tactic == Tactic::refine ? static_cast<u32>(*elite_of(arena, lane))
                                                              : approach.record);
    if (approach.tactic == Tactic::shrink || approach.tactic == Tactic::swell) {
        const double size = fabs(format.value_of(bits));
        guide = size == 0 || !is_finite(size)      ? 0
                : approach.tactic == Tactic::swell ? bits_as<u64>(size)
                                                   : ~bits_as<u64>(size);
    }
    if (guide < state.guide) return;
    state.guide = guide;
    arena.point(here, lane).copy(arena.point(trial, lane));
}

HOST_OR_DEVICE void mark_on_map(const Arena& arena, const Point& point, Score score) {
    const u32 side = point.size == 1 ? curve_cells : map_side;
    u32 cell = 0;
    for (u32 index = 0; index < point.size; ++index)
        cell = cell * side +
               lesser(static_cast<u32>(point.domain(index).fraction_at(point[index]) * side), side - 1);
    raise_to(arena.map + cell, score);
}

/// True values count only by their score's bin, since their last digits are not certain.
HOST_OR_DEVICE u64 checksum_of(const Arena& arena, u32 lane, Score score) {
    u64 sum = Dice(enumerated_point(arena, lane), bin_of(score)).word();
    for (u32 slot = arena.inputs; slot < arena.inputs + arena.outputs; ++slot) {
        const Port& port = arena.ports[arena.slots[slot]];
        const u32 bytes = arena.domains[arena.slots[slot]].format.bytes;
        const u64 offset = arena.offset(slot, lane);
        sum = Dice(sum, load_bits(port.own + offset, bytes)).word();
        if (!port.other_is_f64) sum = Dice(sum, load_bits(port.other + offset, bytes)).word();
    }
    return sum;
}

/// After the launches.
HOST_OR_DEVICE void judge(const Arena& arena, u32 lane) {
    LaneState& state = arena.states[lane];
    const u32 stripe = lane / arena.lanes_in_stripe;
    const Approach approach = approach_of(arena, stripe);
    if (approach.tactic != Tactic::enumerate || enumerated_place(arena, lane) < arena.brief->points) {
        Tally tally(arena.measure);
        for (u32 slot = arena.inputs, end = slot + arena.outputs; slot < end; ++slot) {
            tally.add(read_gap(arena, slot, lane));
            if (slot + 1 == end || arena.slots[slot + 1] != arena.slots[slot]) tally.end_output();
        }
        const Point tried = arena.point(trial, lane);
        for (u32 record = 0; record < record_count; ++record) {
            if (tally.score(record) <= state.best[record]) continue;
            state.best[record] = tally.score(record);
            arena.point(first_best + record, lane).copy(tried);
        }
        if (tried.size == 1 || tried.size == 2) mark_on_map(arena, tried, tally.score(worst));
        if (arena.brief->keeps_checksum) state.checksum += checksum_of(arena, lane, tally.score(worst));
        if (approach.tactic == Tactic::enumerate || approach.tactic == Tactic::sample)
            add_to(arena.counts + stripe % histogram_copies * score_bins + bin_of(tally.score(worst)), 1);
        else
            follow_tactic(arena, lane, approach, tally);
    }
    ++state.generation;
}

/// After an episode.
HOST_OR_DEVICE void hand_in(const Arena& arena, u32 stripe, u32 record) {
    const u32 first = stripe * arena.lanes_in_stripe;
    u32 winner = first;
    Score best = 0;
    u64 checksum = 0;
    for (u32 lane = first; lane < lesser(first + arena.lanes_in_stripe, arena.lanes); ++lane) {
        checksum += arena.states[lane].checksum;
        if (arena.states[lane].best[record] <= best) continue;
        best = arena.states[lane].best[record];
        winner = lane;
    }
    if (record == worst) add_to(arena.counts + checksum_at, static_cast<u32>(checksum));
    u64* handed = arena.winners + arena.winner_at(stripe, record);
    handed[0] = best;
    handed[1] = winner;
    for (u32 index = 0; index < arena.inputs; ++index)
        handed[index + 2] = arena.point(first_best + record, winner)[index];
}

}  // namespace flagsweep::search

#pragma once

#include "studies/search/lane/harm.hpp"
#include "studies/search/lane/moves.hpp"

// A *lane* is some outputs of a launch and the inputs that only they depend on, so each lane holds a try of
// its own. A *generation* is one launch of each program. In an *episode* of some generations, each lane
// follows one tactic by itself, and at its end each *stripe* of lanes hands in its best tries.
namespace flagsweep::search {

/// Where a view's elements are, for the program that is judged and for what it is judged by.
struct Port {
    char* own;
    char* other;      // null for an input that the two share
    char* other_low;  // the second parts of true values that have them
    u64 tile_bytes;
    bool other_is_f64;  // and so at offsets that are wider in proportion
};

enum class Mode : u32 { hunt, sample, enumerate };

/// What changes from one episode to the next.
struct Brief {
    u64 seed;
    Mode mode;
    u32 generations;
    u32 elites;
    /// To enumerate: generation g takes the points from (first_batch + g * batch_stride) * lanes on.
    u64 first_batch;
    u64 batch_stride;
    u64 points;
    /// A later pass deals the points to other lanes, with other neighbours. The step shares no factor with
    /// their count.
    u64 pass;
    u64 step_between_lanes;
    bool keeps_checksum;
};

/// Starts an episode as zeros.
struct LaneState {
    u32 generation;
    u32 is_narrowed;  // a bisection has ended
    u64 guide;        // what a climb has reached
    u64 here_output;  // at the ends of a bisection, as ordinals
    u64 there_output;
    u64 checksum;  // of the points and their results, in any order
    Score best[record_count];
};

/// Each lane's points. The best for each record follow the last.
enum Plane : u32 {
    trial,
    here,
    there,
    first_best,
    plane_count = first_best + static_cast<u32>(record_count)
};

/// Threads count in different copies of the histogram, so that they seldom wait for each other.
constexpr u32 histogram_copies = 64;
/// The sum of the lanes' checksums follows the last copy.
constexpr u32 checksum_at = histogram_copies * score_bins;
constexpr u32 map_cells = 4096;
constexpr u32 curve_cells = 512;
constexpr u32 map_side = 64;

struct Arena {
    const Brief* brief;
    const u64* elites;  // each is a record and a point
    const Domain* domains;
    const Port* ports;
    const u32* slots;   // for each of a lane's inputs and then outputs: its domain and port
    const u64* places;  // by slot and lane of a tile: the element's offset in the tile
    LaneState* states;
    u64* planes;
    u64* winners;  // by stripe and record: a score, a lane and a point
    u32* counts;
    Score* map;  // the worst score over one or two inputs
    u32 lanes;
    u32 lanes_in_tile;
    u32 lanes_in_stripe;
    u32 inputs;
    u32 outputs;
    Measure measure;

    HOST_OR_DEVICE u32 stripes() const { return (lanes + lanes_in_stripe - 1) / lanes_in_stripe; }
    HOST_OR_DEVICE u64 winner_at(u32 stripe, u32 record) const {
        return (static_cast<u64>(stripe) * record_count + record) * (inputs + 2);
    }

    /// A device reads neighbouring lanes together, and a processor one lane's values.
    HOST_OR_DEVICE Point point(u32 plane, u32 lane) const {
#ifdef __CUDACC__
        return {planes + static_cast<u64>(plane) * inputs * lanes + lane, lanes, inputs, domains, slots};
#else
        return {planes + (static_cast<u64>(lane) * plane_count + plane) * inputs, 1, inputs, domains, slots};
#endif
    }

    HOST_OR_DEVICE u64 offset(u32 slot, u32 lane) const {
        return lane / lanes_in_tile * ports[slots[slot]].tile_bytes +
               places[static_cast<u64>(slot) * lanes_in_tile + lane % lanes_in_tile];
    }
};

HOST_OR_DEVICE u64 widened(u64 offset, const Format& format) { return offset * (8 / format.bytes); }

HOST_OR_DEVICE void write_input(const Arena& arena, u32 slot, u32 lane, u64 ordinal) {
    const Port& port = arena.ports[arena.slots[slot]];
    const Format& format = arena.domains[arena.slots[slot]].format;
    const u64 offset = arena.offset(slot, lane), bits = format.bits_at(ordinal);
    store_bits(port.own + offset, format.bytes, bits);
    if (port.other_is_f64)
        store_as<u64>(port.other + widened(offset, format), bits_as<u64>(format.value_of(bits)));
    else if (port.other != nullptr)
        store_bits(port.other + offset, format.bytes, bits);
}

HOST_OR_DEVICE Gap read_gap(const Arena& arena, u32 slot, u32 lane) {
    const Port& port = arena.ports[arena.slots[slot]];
    const Format& format = arena.domains[arena.slots[slot]].format;
    const u64 offset = arena.offset(slot, lane);
    const u64 bits = load_bits(port.own + offset, format.bytes);
    if (!port.other_is_f64)
        return gap_between_bits(format, bits, load_bits(port.other + offset, format.bytes));
    const u64 wide = widened(offset, format);
    return gap_between(format, sum_of(format, bits),
                       {load_as<double>(port.other + wide),
                        port.other_low != nullptr ? load_as<double>(port.other_low + wide) : 0});
}

HOST_OR_DEVICE void add_to(u32* count, u32 more) {
#ifdef __CUDACC__
    atomicAdd(count, more);
#else
    __atomic_fetch_add(count, more, __ATOMIC_RELAXED);
#endif
}

HOST_OR_DEVICE void raise_to(Score* most, Score score) {
#ifdef __CUDACC__
    if (*most < score) atomicMax(most, score);
#else
    Score seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < score &&
           !__atomic_compare_exchange_n(most, &seen, score, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
}

}  // namespace flagsweep::search

#include <algorithm>

#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace collectives {

enum class Direction : u8 { up, down, butterfly, index };

/// `bounds` holds a clamp in its low five bits, and from bit 8 the lane bits that name the segment.
template <Direction direction>
FLAGSWEEP_LANE_LOOP void shuffle(Exchange& exchange, Mask lanes) {
    Lanes<u32> sources;
    Mask in_range = 0;
    for (unsigned own = 0; own < warp_size; ++own) {
        const auto lane = static_cast<s32>(own);
        const auto selector = static_cast<s32>(exchange.selector[own] & 31U);
        const auto segment = static_cast<s32>(exchange.bounds[own] >> 8 & 31U);
        const s32 limit = (lane & segment) | (static_cast<s32>(exchange.bounds[own] & 31U) & ~segment);
        const s32 wanted = direction == Direction::up          ? lane - selector
                           : direction == Direction::down      ? lane + selector
                           : direction == Direction::butterfly ? lane ^ selector
                                                               : (lane & segment) | (selector & ~segment);
        const bool fits = direction == Direction::up ? wanted >= limit : wanted <= limit;
        sources[own] = fits ? wanted : lane;
        in_range |= lane_bit<u32>[own] & (fits ? all_lanes : 0);
    }
    exchange.flag |= in_range & lanes;
    // PTX leaves the value of a lane that takes no part undefined; the machine gives zero.
    for (const unsigned lane : LanesIn(lanes))
        exchange.result[lane] =
            has_lane(lanes, sources[lane]) ? static_cast<u32>(exchange.value[sources[lane]]) : 0;
}

struct Outcome {
    u32 result = 0;
    bool flag = false;
};

/// For instructions that give all members of a group the same outcome.
template <Outcome (*outcome_of)(const Exchange&, Mask members)>
void for_each_group(Exchange& exchange, Mask lanes) {
    Mask members = 0;
    Outcome outcome;
    for (const unsigned lane : LanesIn(lanes)) {
        if (exchange.members[lane] != members)
            outcome = outcome_of(exchange, members = exchange.members[lane]);
        exchange.result[lane] = outcome.result;
        exchange.flag |= outcome.flag ? Mask{1} << lane : 0;
    }
}

Mask lanes_holding(const Exchange& exchange, Mask members, u64 value) {
    Mask found = 0;
    for (const unsigned lane : LanesIn(members)) found |= exchange.value[lane] == value ? Mask{1} << lane : 0;
    return found;
}

Outcome ballot(const Exchange& exchange, Mask members) {
    const Mask votes = lanes_holding(exchange, members, 1);
    return {votes, votes != 0};
}

Outcome unanimous(const Exchange& exchange, Mask members) {
    return {0, lanes_holding(exchange, members, 0) == 0};
}

Outcome match_all(const Exchange& exchange, Mask members) {
    const bool same = lanes_holding(exchange, members, exchange.value[first_lane(members)]) == members;
    return {same ? members : 0, same};
}

void match_any(Exchange& exchange, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes))
        exchange.result[lane] = lanes_holding(exchange, exchange.members[lane], exchange.value[lane]);
}

void elect(Exchange& exchange, Mask lanes) {
    for (const unsigned lane : LanesIn(lanes)) {
        exchange.result[lane] = first_lane(exchange.members[lane]);
        exchange.flag |= exchange.result[lane] == lane ? Mask{1} << lane : 0;
    }
}

template <typename T>
struct Least {
    T operator()(T a, T b) const { return std::min(a, b); }
};

template <typename T>
struct Greatest {
    T operator()(T a, T b) const { return std::max(a, b); }
};

template <template <typename> typename Combine, typename T>
Outcome reduce(const Exchange& exchange, Mask members) {
    auto total = static_cast<T>(exchange.value[first_lane(members)]);
    for (const unsigned lane : LanesIn(members & (members - 1)))
        total = Combine<T>()(total, static_cast<T>(exchange.value[lane]));
    return {static_cast<u32>(total)};
}

void only_meet(Exchange& /*exchange*/, Mask /*lanes*/) {}

/// The member mask is the last operand, and what comes between it and the destination is exchanged.
void emit_collective(Emitter& out, Collective collective) {
    const std::size_t count = out.operand_count();
    if (count == 0 || count > 5) throw Refusal();
    const Slot zero = out.constant(0);
    Op op{.sources = {out.source(count - 1, Type::b32), zero, zero, zero},
          .results = {out.scratch(Width::narrow), out.scratch(Width::predicate)},
          .flow = Flow::collective,
          .collective = collective};
    if (count > 2)
        op.sources[1] = out.source(1, out.instruction().opcode == "vote" ? Type::pred : out.type());
    for (std::size_t index = 2; index + 1 < count; ++index) op.sources[index] = out.source(index, Type::b32);
    out.emit(op);
    if (count == 1) return;
    const ptx::Operand& destination = out.operand(0);
    if (destination.kind != ptx::Operand::Kind::pair) return out.assign(op.results[out.has("pred") ? 1 : 0]);
    out.write(destination.elements[0], op.results[0]);
    out.write(destination.elements[1], op.results[1]);
}

template <Collective collective>
void decode(Emitter& out, const Operation& /*unused*/) {
    emit_collective(out, collective);
}

void run_active_mask(Context& context, const Op& op, Mask lanes) {
    Lanes<u32> values;
    values.fill(lanes);
    commit(context, op.results[0], values, lanes);
}

void decode_barrier(Emitter& out, const Operation& /*unused*/) {
    const bool reduces = out.has("red");
    const BarrierKind kind = out.has("arrive") ? BarrierKind::arrive
                             : out.has("popc") ? BarrierKind::count
                             : out.has("and")  ? BarrierKind::all
                             : out.has("or")   ? BarrierKind::any
                                               : BarrierKind::wait;
    const std::size_t number = reduces ? 1 : 0;
    const bool has_thread_count = out.operand_count() == (reduces ? 4 : 2);
    const Op op{.sources = {out.source(number, Type::u32),
                            has_thread_count ? out.source(number + 1, Type::u32) : out.constant(0),
                            reduces ? out.source(out.operand_count() - 1, Type::pred)
                                    : out.constant(0, Width::predicate)},
                .results = {reduces ? out.scratch(width_of(out.type())) : Slot()},
                .immediate = static_cast<s64>(kind),
                .flow = Flow::barrier};
    out.emit(op);
    if (reduces) out.assign(op.results[0]);
}

constexpr Row rows[] = {
    {"bar|barrier cta? sync|arrive aligned?", {}, decode_barrier},
    {"bar|barrier cta? red popc aligned? u32", {}, decode_barrier},
    {"bar|barrier cta? red and|or aligned? pred", {}, decode_barrier},
    {"bar warp sync", {}, decode<only_meet>},
    {"activemask b32", {run_active_mask}},
    {"elect sync", {}, decode<elect>},

    {"shfl sync up b32", {}, decode<shuffle<Direction::up>>},
    {"shfl sync down b32", {}, decode<shuffle<Direction::down>>},
    {"shfl sync bfly b32", {}, decode<shuffle<Direction::butterfly>>},
    {"shfl sync idx b32", {}, decode<shuffle<Direction::index>>},

    {"vote sync ballot b32", {}, decode<for_each_group<ballot>>},
    {"vote sync any pred", {}, decode<for_each_group<ballot>>},
    {"vote sync all pred", {}, decode<for_each_group<unanimous>>},
    {"vote sync uni pred", {}, decode<for_each_group<match_all>>},
    {"match sync all b32|b64", {}, decode<for_each_group<match_all>>},
    {"match sync any b32|b64", {}, decode<match_any>},

    {"redux sync add u32|s32", {}, decode<for_each_group<reduce<std::plus, u32>>>},
    {"redux sync min u32", {}, decode<for_each_group<reduce<Least, u32>>>},
    {"redux sync min s32", {}, decode<for_each_group<reduce<Least, s32>>>},
    {"redux sync max u32", {}, decode<for_each_group<reduce<Greatest, u32>>>},
    {"redux sync max s32", {}, decode<for_each_group<reduce<Greatest, s32>>>},
    {"redux sync and b32", {}, decode<for_each_group<reduce<std::bit_and, u32>>>},
    {"redux sync or b32", {}, decode<for_each_group<reduce<std::bit_or, u32>>>},
    {"redux sync xor b32", {}, decode<for_each_group<reduce<std::bit_xor, u32>>>},
};

}  // namespace collectives
}  // namespace

std::span<const Row> collective_rows() { return collectives::rows; }

}  // namespace flagsweep::emulator

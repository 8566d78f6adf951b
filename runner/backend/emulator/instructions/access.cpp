#include "backend/emulator/instructions/access.hpp"

#include <fmt/core.h>

#include <utility>

#include "backend/emulator/machine/footprint.hpp"

namespace flagsweep::emulator {
namespace {

/// The object that an address is in or near.
struct Target {
    std::string_view name;  // empty if there is none
    std::byte* data = nullptr;
    u64 bytes = 0;
    u64 offset = 0;
    bool writable = true;
};

Target region_target(const Context& context, u64 address, bool writes) {
    const u64 index = region_of(address);
    if (index >= context.launch->regions.size()) return {};
    Region& region = *context.launch->regions[index];
    if (writes) region.mark_written();
    return {region.name, region.data, region.bytes, address - region_start(index), region.writable};
}

Target shared_target(const Context& context, u64 address) {
    const auto& arrays = context.launch->shared_arrays;
    const u32 index = shared_array_of(static_cast<u32>(address));
    if (address >> 32 != 0 || index >= arrays.size()) return {};
    return {arrays[index].name, context.shared + arrays[index].offset, arrays[index].bytes,
            address - shared_array_start(index)};
}

Target local_target(Context& context, unsigned lane, u64 address) {
    return {"the thread's local memory", context.stacks.of(lane), context.frame.offset + context.frame.bytes,
            address - stack_start};
}

[[noreturn]] __attribute__((noinline)) void report_access(const Context& context, const Op& op, unsigned lane,
                                                          const Target& target, u64 address, u32 bytes,
                                                          bool writes) {
    const std::string access =
        fmt::format("{} of {} byte{}", writes ? "write" : "read", bytes, bytes == 1 ? "" : "s");
    if (target.name.empty())
        crash(context, op, lane,
              fmt::format("out of bounds: {} at address {:#x}, which is in no buffer", access, address),
              Fault::out_of_bounds);
    const bool is_inside = target.offset < target.bytes && target.bytes - target.offset >= bytes;
    const char* fault = !is_inside                   ? "out of bounds"
                        : target.offset % bytes != 0 ? "misaligned"
                                                     : "forbidden";
    crash(context, op, lane,
          fmt::format("{}: {} at byte {} of {} ({} bytes{})", fault, access, static_cast<s64>(target.offset),
                      target.name, target.bytes, target.writable ? "" : ", read-only"),
          is_inside ? Fault::other : Fault::out_of_bounds);
}

std::byte* checked(const Context& context, const Op& op, unsigned lane, const Target& target, u64 address,
                   u32 bytes, bool writes) {
    if (target.offset >= target.bytes || target.bytes - target.offset < bytes ||
        (target.offset & (bytes - 1)) != 0 || (writes && !target.writable))
        report_access(context, op, lane, target, address, bytes, writes);
    return target.data + target.offset;
}

template <typename Address, typename FindTarget>
void locate_each(Context& context, const Op& op, Mask lanes, Lanes<std::byte*>& places,
                 FindTarget find_target) {
    for (const unsigned lane : LanesIn(lanes)) {
        const Address address = context.at<Address>(op.sources[0])[lane] + static_cast<Address>(op.immediate);
        places[lane] =
            checked(context, op, lane, find_target(lane, address), address, op.access_bytes, op.writes);
    }
}

/// The usual case, in SIMD: every lane stays inside the object that the first one points to.
template <typename Address, bool everyone>
bool locate_together(Context& context, const Op& op, Mask lanes, Lanes<std::byte*>& __restrict places,
                     const Target& target) {
    if (target.bytes < op.access_bytes || (op.writes && !target.writable)) return false;
    const Address* __restrict addresses = context.at<Address>(op.sources[0]);
    const Address to_offset = static_cast<Address>(target.offset) - addresses[first_lane(lanes)];

    const Address misaligned = op.access_bytes - 1U;
    const auto last = static_cast<Address>(target.bytes - op.access_bytes) & ~misaligned;
    constexpr Address negative = Address{1} << (8 * sizeof(Address) - 1);

    const auto data = reinterpret_cast<std::uintptr_t>(target.data);

    Address faults = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const Address offset = addresses[lane] + to_offset;
        faults |= (offset | (last - offset)) & (everyone ? ~Address{0} : lane_select<Address>(lanes, lane));
        places[lane] = reinterpret_cast<std::byte*>(data + offset);
    }
    return (faults & (negative | misaligned)) == 0;
}

template <typename Address, typename FindTarget>
void locate(Context& context, const Op& op, Mask lanes, Lanes<std::byte*>& places, FindTarget find_target) {
    const unsigned lane = first_lane(lanes);
    const Address address = context.at<Address>(op.sources[0])[lane] + static_cast<Address>(op.immediate);
    const Target target = find_target(lane, address);
    const bool located = lanes == all_lanes
                             ? locate_together<Address, true>(context, op, lanes, places, target)
                             : locate_together<Address, false>(context, op, lanes, places, target);
    if (!located) locate_each<Address>(context, op, lanes, places, find_target);
}

Target generic_target(Context& context, unsigned lane, u64 address, bool writes) {
    if (region_of(address) == shared_region)
        return shared_target(context, address - region_start(shared_region));
    if (region_of(address) == local_region)
        return local_target(context, lane, address - region_start(local_region));
    return region_target(context, address, writes);
}

FLAGSWEEP_LANE_LOOP void locate_global(Context& context, const Op& op, Mask lanes,
                                       Lanes<std::byte*>& places) {
    locate<u64>(context, op, lanes, places,
                [&](unsigned, u64 address) { return region_target(context, address, op.writes); });
}

template <typename Address>
FLAGSWEEP_LANE_LOOP void locate_shared(Context& context, const Op& op, Mask lanes,
                                       Lanes<std::byte*>& places) {
    // The machine keeps only the low 32 bits.
    locate<Address>(context, op, lanes, places, [&](unsigned, Address address) {
        return shared_target(context, static_cast<u32>(address));
    });
}

FLAGSWEEP_LANE_LOOP void locate_local(Context& context, const Op& op, Mask lanes, Lanes<std::byte*>& places) {
    locate_each<u64>(context, op, lanes, places,
                     [&](unsigned lane, u64 address) { return local_target(context, lane, address); });
}

FLAGSWEEP_LANE_LOOP void locate_generic(Context& context, const Op& op, Mask lanes,
                                        Lanes<std::byte*>& places) {
    const auto find_target = [&](unsigned lane, u64 address) {
        return generic_target(context, lane, address, op.writes);
    };
    // One local address is a different place for each lane.
    if (region_of(context.at<u64>(op.sources[0])[first_lane(lanes)] + op.immediate) == local_region)
        locate_each<u64>(context, op, lanes, places, find_target);
    else
        locate<u64>(context, op, lanes, places, find_target);
}

/// A row of a tile is seldom narrower than this.
constexpr std::size_t run_lanes = 8;
constexpr std::size_t runs_per_warp = warp_size / run_lanes;

/// Whether the addresses in each run of lanes go up by `step`.
template <typename Address, Address step>
bool are_in_runs(const Address* addresses) {
    using Vector __attribute__((vector_size(32), aligned(sizeof(Address)), may_alias)) = Address;
    constexpr std::size_t width = sizeof(Vector) / sizeof(Address);
    static constexpr auto distances = [] {
        std::array<Address, run_lanes> all{};
        for (Address lane = 0; lane < run_lanes; ++lane) all[lane] = lane * step;
        return all;
    }();
    Vector strays{};
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < warp_size; lane += width)
        strays |= (*reinterpret_cast<const Vector*>(addresses + lane) -
                   *reinterpret_cast<const Vector*>(&distances[lane % run_lanes])) ^
                  addresses[lane - lane % run_lanes];
    using Words __attribute__((vector_size(32))) = u64;
    const auto words = reinterpret_cast<Words>(strays);
    return (words[0] | words[1] | words[2] | words[3]) == 0;
}

/// False, with nothing done, unless every run is inside the object that the first lane points to.
template <typename T, typename Address, bool writes, Address step>
bool move_runs(Context& context, const Op& op, const Address* addresses, const Target& target) {
    constexpr u64 run_bytes = sizeof(T) + (run_lanes - 1) * step;
    if (!are_in_runs<Address, step>(addresses) || target.bytes < run_bytes || (writes && !target.writable))
        return false;
    std::array<u64, runs_per_warp> offsets{};
#pragma GCC unroll 4
    for (std::size_t run = 0; run < runs_per_warp; ++run) {
        offsets[run] = static_cast<Address>(addresses[run * run_lanes] - addresses[0] + target.offset);
        if (offsets[run] > target.bytes - run_bytes || offsets[run] % sizeof(T) != 0) return false;
    }
    using Vector __attribute__((vector_size(32), aligned(sizeof(T)), may_alias)) = T;
    using Unaligned __attribute__((vector_size(32), aligned(1), may_alias)) = T;
    constexpr std::size_t width = sizeof(Vector) / sizeof(T);
    T* const values = context.at<T>(writes ? op.sources[1] : op.results[0]);
    std::byte* const data = target.data;
    // Downwards, since the lowest lane's store wins.
#pragma GCC unroll 8
    for (std::size_t end = warp_size; end > 0; end -= width) {
        const std::size_t lane = end - width;
        std::byte* place = data + offsets[lane / run_lanes] + lane % run_lanes * step;
        auto* own = reinterpret_cast<Vector*>(values + lane);
        if constexpr (writes) {
            *reinterpret_cast<Unaligned*>(place) = *own;
        } else if constexpr (step != 0) {
            *own = *reinterpret_cast<const Unaligned*>(place);
        } else {
            T value;
            std::memcpy(&value, place, sizeof value);
            *own = Vector{} + value;
        }
    }
    return true;
}

template <typename T, typename Address, ptx::Space space, bool writes>
bool take_shortcut(Context& context, const Op& op) {
    const Address* addresses = context.at<Address>(op.sources[0]);
    const Address step = addresses[1] - addresses[0];
    if (step != sizeof(T) && (writes || step != 0)) return false;
    const Address first = addresses[0] + static_cast<Address>(op.immediate);
    if (space == ptx::Space::generic && region_of(first) == local_region) return false;
    const Target target = space == ptx::Space::shared   ? shared_target(context, static_cast<u32>(first))
                          : space == ptx::Space::global ? region_target(context, first, writes)
                                                        : generic_target(context, 0, first, writes);
    if (space != ptx::Space::shared)
        context.footprint->note(context.first_thread / warp_size,
                                reinterpret_cast<std::uintptr_t>(target.data) + target.offset);
    if (!writes && step == 0) return move_runs<T, Address, false, 0>(context, op, addresses, target);
    return move_runs<T, Address, writes, sizeof(T)>(context, op, addresses, target);
}

template <typename T, typename Address, ptx::Space space, bool writes>
FLAGSWEEP_LANE_LOOP void run_with_shortcut(Context& context, const Op& op, Mask lanes) {
    if (lanes != all_lanes || context.watch != nullptr ||
        !take_shortcut<T, Address, space, writes>(context, op))
        op.inner(context, op, lanes);
}

Locator locator_for(ptx::Space space, Width width) {
    switch (space) {
        case ptx::Space::generic: return locate_generic;
        case ptx::Space::shared: return width == Width::wide ? &locate_shared<u64> : &locate_shared<u32>;
        case ptx::Space::local: return locate_local;
        default: return locate_global;
    }
}

template <typename T, bool writes>
Handler shortcut_for(ptx::Space space, Width width) {
    using enum ptx::Space;
    if (space == generic) return run_with_shortcut<T, u64, generic, writes>;
    if (space != shared) return run_with_shortcut<T, u64, global, writes>;
    return width == Width::wide ? &run_with_shortcut<T, u64, shared, writes>
                                : &run_with_shortcut<T, u32, shared, writes>;
}

/// The space that an access really goes to.
ptx::Space storage_of(Emitter& out, const ptx::Operand& base, ptx::Space space) {
    if (base.kind == ptx::Operand::Kind::symbol) return out.symbols().find(base.name).storage;
    return space == ptx::Space::param && !out.source_function().is_entry ? ptx::Space::local : space;
}

}  // namespace

std::byte* resolve(Context& context, const Op& op, unsigned lane, u64 address, u32 bytes, bool writes) {
    return checked(context, op, lane, generic_target(context, lane, address, writes), address, bytes, writes);
}

ptx::Space space_of(const Emitter& out) {
    for (const std::string& modifier : out.instruction().modifiers)
        if (const auto space = ptx::parse_space(modifier)) return *space;
    return ptx::Space::generic;
}

Op begin_access(Emitter& out, const ptx::Operand& address, ptx::Space space, u32 bytes, bool writes) {
    if (address.kind != ptx::Operand::Kind::address || address.elements.size() != 1 || bytes > 16)
        throw Refusal();
    const ptx::Operand& base = address.elements[0];
    const Access access = space == ptx::Space::param ? Access::argument : Access::plain;
    space = storage_of(out, base, space);
    const bool is_wide =
        space != ptx::Space::shared ||
        (base.is_register() && width_of(out.source_function().registers[base.reg].type) == Width::wide);
    u32& narrowest = out.symbols().kernel().narrowest_store;
    if (writes && space != ptx::Space::local) narrowest = std::min(narrowest, std::max(bytes, 1U));
    const Slot slot = out.read(base, is_wide ? Type::u64 : Type::u32);
    return {.sources = {slot},
            .immediate = static_cast<s64>(address.bits),
            .access_bytes = static_cast<u8>(bytes),
            .writes = writes,
            .access = access,
            .locate = locator_for(space, slot.width)};
}

void add_shortcut(Emitter& out, const ptx::Operand& address, Op& op) {
    const ptx::Space space = storage_of(out, address.elements[0], space_of(out));
    if (space == ptx::Space::local || op.access != Access::plain || op.elements != 1 || op.access_bytes < 4)
        return;
    const auto choose = op.access_bytes == 4
                            ? (op.writes ? shortcut_for<u32, true> : shortcut_for<u32, false>)
                            : (op.writes ? shortcut_for<u64, true> : shortcut_for<u64, false>);
    op.inner = std::exchange(op.run, choose(space, op.sources[0].width));
}

std::span<const ptx::Operand> elements_of(const Emitter& out, const ptx::Operand& operand) {
    const std::size_t count = out.has("v4") ? 4 : out.has("v2") ? 2 : 1;
    const auto elements =
        operand.kind == ptx::Operand::Kind::vector ? std::span(operand.elements) : std::span(&operand, 1);
    if (elements.size() != count) throw Refusal();
    return elements;
}

}  // namespace flagsweep::emulator

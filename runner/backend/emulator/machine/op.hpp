#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flagsweep::emulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

constexpr unsigned warp_size = 32;

/// A bit for each lane of a warp.
using Mask = u32;
constexpr Mask all_lanes = ~Mask{0};

template <typename T>
using Lanes = std::array<T, warp_size>;

/// How a value is held: as one Mask, as Lanes<u32> or as Lanes<u64>. A value of fewer than 32 bits is
/// narrow too, and whoever reads it ignores the bits above its own.
enum class Width : u8 { predicate, narrow, wide };

enum class Bank : u8 { registers, constants };

/// Where an operand is. What is the same for all threads of a launch is in the constants, repeated for each
/// lane.
struct Slot {
    u32 offset = 0;
    Bank bank = Bank::registers;
    Width width = Width::predicate;

    bool operator==(const Slot&) const = default;
};

/// Storage for slots.
struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
};

/// What an op without a handler asks of the warp's scheduler.
enum class Flow : u8 {
    none,
    jump,        // to the op `immediate` places on
    call,        // sources: the function's address; `immediate` indexes Function::calls
    leave,       // return from a function
    exit,        // end the thread
    barrier,     // sources: number, thread count or 0, predicate; `immediate` is a BarrierKind
    collective,  // sources: member mask, then Exchange's three; results: Exchange's two
    gate         // what follows can observe other blocks, so the block waits for its turn
};

enum class BarrierKind : u8 { wait, arrive, count, all, any };

/// What an access to memory means for other threads. Those from `commuting` on are atomic.
enum class Access : u8 {
    plain,
    argument,   // of a call or of the kernel
    signal,     // volatile, relaxed, acquiring or releasing
    commuting,  // any order gives the same result
    extremum,   // likewise: a minimum or a maximum
    ordered,    // the order shows in memory or in the value returned
    retried     // likewise: a compare-and-swap
};

/// The operands of an instruction that lanes execute together.
struct Exchange {
    Lanes<u32> members;  // only lanes that take part are left in these masks
    Lanes<u64> value;
    Lanes<u32> selector;
    Lanes<u32> bounds;
    Lanes<u32> result;
    Mask flag;
};

struct Context;
struct Op;

using Handler = void (*)(Context&, const Op&, Mask);
/// Checks an access and gives each active lane's host address.
using Locator = void (*)(Context&, const Op&, Mask, Lanes<std::byte*>&);
using Update = u64 (*)(u64 old, u64 operand, u64 replacement);
using Collective = void (*)(Exchange&, Mask);

/// One step for a warp. A PTX instruction decodes to one or a few.
struct Op {
    Handler run = nullptr;
    /// The lanes that take part are those in the predicate at this offset, xor `guard_flip`.
    /// Offset 0 always holds no lanes.
    u32 guard = 0;
    Mask guard_flip = all_lanes;
    std::array<Slot, 5> sources;
    std::array<Slot, 4> results;
    s64 immediate = 0;

    Flow flow = Flow::none;
    u8 elements = 1;      // of a vector access
    u8 access_bytes = 0;  // all elements together
    bool writes = false;
    Access access = Access::plain;
    bool is_noncoherent = false;  // a load that may miss writes of the same launch
    /// Where its sources are the same for all threads of a launch, so is its result; and it does nothing
    /// else.
    bool is_uniform = false;
    /// For flow ops: the PTX instructions since the previous one.
    u32 weight = 0;
    int location = -1;  // index into ptx::Module::locations

    Locator locate = nullptr;
    Handler inner = nullptr;
    Update update = nullptr;
    Collective collective = nullptr;
    /// What does not fit here, as Emitter::keep gave it. The handler knows its type.
    const void* detail = nullptr;
};

}  // namespace flagsweep::emulator

#include "backend/emulator/instructions/memory.hpp"

#include <algorithm>

#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace memory {

template <typename T>
Word<T> word_at(const std::byte* place) {
    T value;
    std::memcpy(&value, place, sizeof(T));
    return to_word(value);
}

template <typename T>
void run_load(Context& context, const Op& op, Mask lanes) {
    Lanes<std::byte*> places;
    op.locate(context, op, lanes, places);
    if (context.watch != nullptr) context.watch->on_load(context, op, lanes, places);
    for (std::size_t element = 0; element < op.elements; ++element) {
        auto* values = context.at<Word<T>>(op.results[element]);
        if (lanes == all_lanes) {
#pragma GCC unroll 16
            for (unsigned lane = 0; lane < warp_size; ++lane)
                values[lane] = word_at<T>(places[lane] + element * sizeof(T));
        } else {
            for (const unsigned lane : LanesIn(lanes))
                values[lane] = word_at<T>(places[lane] + element * sizeof(T));
        }
    }
    if (context.watch != nullptr) context.watch->after_reading();
}

/// For a kernel's parameter, which is the same for every lane.
template <typename T>
FLAGSWEEP_LANE_LOOP void run_load_parameter(Context& context, const Op& op, Mask lanes) {
    commit_to_all(context, op.results[0],
                  word_at<T>(context.launch->regions[parameter_region]->data + op.immediate), lanes);
}

template <typename T>
void run_store(Context& context, const Op& op, Mask lanes) {
    BlockWatch* const watch = context.watch;
    Lanes<std::byte*> places;
    op.locate(context, op, lanes, places);
    for (std::size_t element = 0; element < op.elements; ++element) {
        const Word<T>* values = context.at<Word<T>>(op.sources[1 + element]);
        // Of lanes that store to one address the lowest wins, as measured on shared memory.
        for (unsigned lane = warp_size; lane-- > 0;) {
            if (!has_lane(lanes, lane)) continue;
            const auto value = static_cast<T>(values[lane]);
            std::byte* place = places[lane] + element * sizeof(T);
            if (watch != nullptr)
                watch->on_write(context, op, lane, place, sizeof(T), word_at<T>(place) != value);
            std::memcpy(place, &value, sizeof(T));
        }
    }
}

Handler loader_for(Type type) {
    switch (ptx::size_of(type)) {
        case 1: return ptx::is_signed(type) ? run_load<s8> : run_load<u8>;
        case 2: return ptx::is_signed(type) ? run_load<s16> : run_load<u16>;
        case 4: return run_load<u32>;
        default: return run_load<u64>;
    }
}

Handler storer_for(Type type) {
    switch (ptx::size_of(type)) {
        case 1: return run_store<u8>;
        case 2: return run_store<u16>;
        case 4: return run_store<u32>;
        default: return run_store<u64>;
    }
}

void run_poll(Context& context, const Op& /*op*/, Mask /*lanes*/) { context.polled = true; }

void run_fence(Context& context, const Op& /*op*/, Mask /*lanes*/) {
    if (context.watch != nullptr) context.watch->on_fence();
}

/// Whether the access is meant to be seen by, or to see, threads that are still running.
bool communicates(const Emitter& out) {
    // Beside a fence, `ld.cg` is older code's way to wait for a flag; elsewhere it only spares a cache.
    const auto& body = out.source_function().body;
    const auto is_fence = [](const ptx::Instruction& other) {
        return other.opcode == "membar" || other.opcode == "fence";
    };
    if (out.has("cg") && std::any_of(body.begin(), body.end(), is_fence)) return true;
    return out.has("volatile") || out.has("relaxed") || out.has("acquire") || out.has("release") ||
           out.has("cv");
}

/// Whether the instruction reads a whole word of a named kernel parameter, and so needs no check later.
bool decode_parameter_load(Emitter& out) {
    const ptx::Operand& address = out.operand(1);
    const u32 bytes = ptx::size_of(out.type());
    if (!out.operand(0).is_register() || bytes < 4 || address.elements.size() != 1 ||
        address.elements[0].kind != ptx::Operand::Kind::symbol)
        return false;
    const Symbol symbol = out.symbols().find(address.elements[0].name);
    const u64 within = address.elements[0].bits + address.bits;
    const u64 offset = symbol.address + within - region_start(parameter_region);
    if (region_of(symbol.address) != parameter_region || symbol.bytes < bytes ||
        within > symbol.bytes - bytes || offset % bytes != 0)
        return false;
    const Slot value = out.scratch(width_of(out.type()));
    out.emit({.run = bytes == 8 ? &run_load_parameter<u64> : &run_load_parameter<u32>,
              .results = {value},
              .immediate = static_cast<s64>(offset),
              .is_uniform = true});
    out.assign(value, ptx::is_signed(out.type()));
    return true;
}

void decode_load(Emitter& out, const Operation& /*unused*/) {
    if (decode_parameter_load(out)) return;
    const Type type = out.type();
    const auto elements = elements_of(out, out.operand(0));
    if (communicates(out) && is_device_wide(space_of(out))) out.gate();
    if (communicates(out)) out.emit({.run = run_poll});
    Op op = begin_access(out, out.operand(1), space_of(out),
                         ptx::size_of(type) * static_cast<u32>(elements.size()), false);
    op.run = loader_for(type);
    op.is_noncoherent = out.has("nc");
    if (communicates(out)) op.access = Access::signal;
    op.elements = static_cast<u8>(elements.size());
    for (std::size_t index = 0; index < elements.size(); ++index)
        op.results[index] = out.result_slot(elements[index], width_of(type));
    add_shortcut(out, out.operand(1), op);
    out.emit(op);
    for (std::size_t index = 0; index < elements.size(); ++index)
        out.write(elements[index], op.results[index], ptx::is_signed(type));
}

void decode_store(Emitter& out, const Operation& /*unused*/) {
    const Type type = out.type();
    const auto elements = elements_of(out, out.operand(1));
    if (communicates(out) && is_device_wide(space_of(out))) out.gate();
    Op op = begin_access(out, out.operand(0), space_of(out),
                         ptx::size_of(type) * static_cast<u32>(elements.size()), true);
    op.run = storer_for(type);
    if (communicates(out)) op.access = Access::signal;
    if (out.has("release")) emit_fence(out);
    op.elements = static_cast<u8>(elements.size());
    for (std::size_t index = 0; index < elements.size(); ++index)
        op.sources[1 + index] = out.read(elements[index], type);
    add_shortcut(out, out.operand(0), op);
    out.emit(op);
}

/// Copies at once, which is one of the times that an asynchronous copy may choose. Sources after the
/// shared address: the global address, and how many of its bytes to read before zeros follow.
void run_copy(Context& context, const Op& op, Mask lanes) {
    Lanes<std::byte*> places;
    op.locate(context, op, lanes, places);
    for (const unsigned lane : LanesIn(lanes)) {
        const u64 from = context.at<u64>(op.sources[1])[lane] + context.at<u64>(op.sources[2])[lane];
        const u32 count = std::min<u32>(context.at<u32>(op.sources[3])[lane], op.access_bytes);
        if (context.watch != nullptr) context.watch->on_copy(context, op, lane, places[lane]);
        std::memset(places[lane], 0, op.access_bytes);
        if (count == op.access_bytes)
            std::memcpy(places[lane], resolve(context, op, lane, from, count, false), count);
        else
            for (u32 byte = 0; byte < count; ++byte)
                places[lane][byte] = *resolve(context, op, lane, from + byte, 1, false);
    }
}

void decode_copy(Emitter& out, const Operation& /*unused*/) {
    const ptx::Operand& from = out.operand(1);
    const u64 bytes = out.operand(2).bits;
    if (from.elements.size() != 1 || (bytes != 4 && bytes != 8 && bytes != 16)) throw Refusal();
    Op op = begin_access(out, out.operand(0), ptx::Space::shared, static_cast<u32>(bytes), true);
    op.run = run_copy;
    op.sources[1] = out.read(from.elements[0], Type::u64);
    op.sources[2] = out.constant(from.bits, Width::wide);
    const ptx::Operand& last = out.operand(out.operand_count() > 3 ? 3 : 2);
    const bool says_whether_to_ignore =
        last.is_register() && out.source_function().registers[last.reg].type == Type::pred;
    op.sources[3] =
        says_whether_to_ignore
            ? out.apply(simd<choose<u32>>, {out.constant(0), out.constant(bytes), out.read(last, Type::pred)})
            : out.read(last, Type::u32);
    out.emit(op);
}

/// Memory is always coherent here, but a fence in a loop is a sign of waiting for another thread.
void decode_fence(Emitter& out, const Operation& /*unused*/) {
    if (!out.has("cta")) out.gate();
    if (out.instruction().opcode != "nanosleep") emit_fence(out);
    out.emit({.run = run_poll});
}

void decode_hint(Emitter& /*out*/, const Operation& /*unused*/) {}

#define SPACE " global|const|shared|shared::cta|local|param|param::entry|param::func?"
#define CACHING                                         \
    " ca|cg|cs|lu|cv|wb|wt? L2::64B|L2::128B|L2::256B?" \
    " L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate?"
#define VALUE " v2|v4? b8|u8|s8|b16|u16|s16|b32|u32|s32|f32|b64|u64|s64|f64"

constexpr Row rows[] = {
    {"ld|ldu weak|volatile|relaxed|acquire? nc?" PTX_SCOPE SPACE CACHING VALUE, {}, decode_load},
    {"st weak|volatile|relaxed|release?" PTX_SCOPE SPACE CACHING VALUE, {}, decode_store},
    {"cp async ca|cg shared|shared::cta global L2::64B|L2::128B|L2::256B?", {}, decode_copy},
    {"membar cta|gl|sys", {}, decode_fence},
    {"fence sc|acq_rel|acquire|release?" PTX_SCOPE, {}, decode_fence},
    {"nanosleep u32", {}, decode_fence},
    {"prefetch|prefetchu global|local? L1|L2|L2::evict_last|L2::evict_normal", {}, decode_hint},
};

#undef SPACE
#undef CACHING
#undef VALUE

Op access_variable(Emitter& out, const ptx::Operand& variable, Type type, bool writes) {
    const ptx::Operand address{.kind = ptx::Operand::Kind::address, .elements = {variable}};
    return begin_access(out, address, ptx::Space::param, ptx::size_of(type), writes);
}

}  // namespace memory
}  // namespace

void emit_fence(Emitter& out) { out.emit({.run = memory::run_fence}); }

Slot load_variable(Emitter& out, const ptx::Operand& variable, Type type) {
    Op op = memory::access_variable(out, variable, type, false);
    op.run = memory::loader_for(type);
    op.results[0] = out.scratch(width_of(type));
    return out.emit(op).results[0];
}

void store_variable(Emitter& out, const ptx::Operand& variable, Type type, Slot value) {
    Op op = memory::access_variable(out, variable, type, true);
    op.run = memory::storer_for(type);
    op.sources[1] = value;
    out.emit(op);
}

std::span<const Row> memory_rows() { return memory::rows; }

}  // namespace flagsweep::emulator

#include "backend/emulator/hazards/watch.hpp"
#include "backend/emulator/instructions/access.hpp"
#include "backend/emulator/instructions/basic.hpp"
#include "backend/emulator/instructions/memory.hpp"
#include "backend/emulator/instructions/small_float.hpp"
#include "backend/emulator/instructions/table.hpp"

namespace flagsweep::emulator {
namespace {
namespace atomics {

// Each takes values that are zero-extended from the access's size, and its result is cut to that size.
u64 add(u64 old, u64 b, u64 /*c*/) { return old + b; }
u64 both(u64 old, u64 b, u64 /*c*/) { return old & b; }
u64 either(u64 old, u64 b, u64 /*c*/) { return old | b; }
u64 toggle(u64 old, u64 b, u64 /*c*/) { return old ^ b; }
u64 exchange(u64 /*old*/, u64 b, u64 /*c*/) { return b; }
u64 compare_and_swap(u64 old, u64 b, u64 c) { return old == b ? c : old; }
u64 increment(u64 old, u64 b, u64 /*c*/) { return old >= b ? 0 : old + 1; }
u64 decrement(u64 old, u64 b, u64 /*c*/) { return old == 0 || old > b ? b : old - 1; }
template <typename T>
u64 minimum(u64 old, u64 b, u64 /*c*/) {
    return static_cast<T>(b) < static_cast<T>(old) ? b : old;
}
template <typename T>
u64 maximum(u64 old, u64 b, u64 /*c*/) {
    return static_cast<T>(b) > static_cast<T>(old) ? b : old;
}

template <typename T>
u64 add_floats(u64 old, u64 b, u64 /*c*/) {
    const T x = from_word<T>(static_cast<Word<T>>(old));
    const T y = from_word<T>(static_cast<Word<T>>(b));
    return to_word(settle_nan(x + y, x, y));
}

/// The adder beside global memory flushes subnormals whatever the flags; shared memory has none.
u64 add_floats_in_memory(u64 old, u64 b, u64 /*c*/) {
    const auto flush = [](u64 bits) {
        return to_word(flush_subnormal(from_word<float>(static_cast<u32>(bits))));
    };
    return flush(add_floats<float>(flush(old), flush(b), 0));
}

/// That adder also passes a signalling NaN on as it is.
u64 add_doubles_in_memory(u64 old, u64 b, u64 /*c*/) {
    if (std::isnan(from_word<double>(b))) return b;
    return std::isnan(from_word<double>(old)) ? old : add_floats<double>(old, b, 0);
}

Update in_shared_memory(Update update) {
    if (update == add_floats_in_memory) return add_floats<float>;
    return update == add_doubles_in_memory ? add_floats<double> : update;
}

template <typename Format>
u64 add_halves(u64 old, u64 b, u64 /*c*/) {
    const auto x = static_cast<u32>(old);
    const auto y = static_cast<u32>(b);
    return pack_halves(small_add<Format>(x, y), small_add<Format>(x >> 16, y >> 16));
}

/// Lanes take turns from the lowest up. `concurrent` is for what other blocks may be updating meanwhile.
template <typename T, bool concurrent>
void run_atomic(Context& context, const Op& op, Mask lanes) {
    Lanes<std::byte*> places;
    op.locate(context, op, lanes, places);
    for (const unsigned lane : LanesIn(lanes)) {
        if (context.watch != nullptr && op.update != exchange)
            context.watch->on_read(context, op, lane, places[lane], op.access_bytes);
        const Update update = is_shared(context, places[lane]) ? in_shared_memory(op.update) : op.update;
        for (std::size_t element = 0; element < op.elements; ++element) {
            const auto b = static_cast<T>(context.at<Word<T>>(op.sources[1 + element])[lane]);
            const auto c = op.update == compare_and_swap ? context.at<Word<T>>(op.sources[2])[lane] : 0;
            const std::atomic_ref cell(reinterpret_cast<T*>(places[lane])[element]);
            T old = cell.load(std::memory_order_relaxed);
            T updated = 0;
            do {
                updated = static_cast<T>(update(old, b, c));
            } while (concurrent && !cell.compare_exchange_weak(old, updated, std::memory_order_relaxed));
            if (!concurrent) cell.store(updated, std::memory_order_relaxed);
            if (!concurrent && updated == old) context.polled = true;
            if (context.watch != nullptr)
                context.watch->on_write(context, op, lane, places[lane] + element * sizeof(T), sizeof(T),
                                        updated != old);
            context.at<Word<T>>(op.results[element])[lane] = old;
        }
    }
}

Handler handler_for(Type type, bool concurrent) {
    if (ptx::size_of(type) == 2) return run_atomic<u16, false>;
    if (ptx::size_of(type) == 4) return concurrent ? run_atomic<u32, true> : run_atomic<u32, false>;
    return concurrent ? run_atomic<u64, true> : run_atomic<u64, false>;
}

void emit_atomic(Emitter& out, Update update, Access access) {
    const Type type = out.type();
    const bool returns = out.instruction().opcode == "atom";
    const std::size_t address = returns ? 1 : 0;
    const auto values = elements_of(out, out.operand(address + 1));
    if (access < Access::ordered && returns && out.is_used(out.operand(0))) access = Access::ordered;
    const bool order_matters = access >= Access::ordered;
    const bool device_wide = is_device_wide(space_of(out));
    if (device_wide && order_matters) out.gate();
    if (out.has("release") || out.has("acq_rel")) emit_fence(out);

    Op op = begin_access(out, out.operand(address), space_of(out),
                         ptx::size_of(type) * static_cast<u32>(values.size()), true);
    op.run = handler_for(type, device_wide && !order_matters);
    op.update = update;
    op.access = access;
    op.elements = static_cast<u8>(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
        op.sources[1 + index] = out.read(values[index], type);
        op.results[index] = out.scratch(width_of(type));
    }
    if (update == compare_and_swap) op.sources[2] = out.source(address + 2, type);
    out.emit(op);
    if (!returns) return;
    const auto destinations = elements_of(out, out.operand(0));
    for (std::size_t index = destinations.size(); index-- > 0;)
        out.write(destinations[index], op.results[index]);
}

template <Update update>
void commuting(Emitter& out, const Operation& /*unused*/) {
    emit_atomic(out, update, Access::commuting);
}

template <Update update>
void extremum_of(Emitter& out, const Operation& /*unused*/) {
    emit_atomic(out, update, Access::extremum);
}

template <Update update>
void ordered(Emitter& out, const Operation& /*unused*/) {
    emit_atomic(out, update, update == compare_and_swap ? Access::retried : Access::ordered);
}

#define ATOMIC "atom|red relaxed|acquire|release|acq_rel? global|shared|shared::cta?" PTX_SCOPE

constexpr Row rows[] = {
    {ATOMIC " add u32|s32|u64", {}, commuting<add>},
    {ATOMIC " and b32|b64", {}, commuting<both>},
    {ATOMIC " or b32|b64", {}, commuting<either>},
    {ATOMIC " xor b32|b64", {}, commuting<toggle>},
    {ATOMIC " min u32|u64", {}, extremum_of<minimum<u64>>},
    {ATOMIC " min s32", {}, extremum_of<minimum<s32>>},
    {ATOMIC " min s64", {}, extremum_of<minimum<s64>>},
    {ATOMIC " max u32|u64", {}, extremum_of<maximum<u64>>},
    {ATOMIC " max s32", {}, extremum_of<maximum<s32>>},
    {ATOMIC " max s64", {}, extremum_of<maximum<s64>>},
    {ATOMIC " inc u32", {}, ordered<increment>},
    {ATOMIC " dec u32", {}, ordered<decrement>},
    {ATOMIC " exch b32|b64", {}, ordered<exchange>},
    {ATOMIC " cas b16|b32|b64", {}, ordered<compare_and_swap>},
    {ATOMIC " add v2|v4? f32", {}, ordered<add_floats_in_memory>},
    {ATOMIC " add f64", {}, ordered<add_doubles_in_memory>},
    {ATOMIC " add noftz v2|v4? f16|f16x2", {}, ordered<add_halves<Half>>},
    {ATOMIC " add noftz v2|v4? bf16|bf16x2", {}, ordered<add_halves<BrainFloat>>},
};

#undef ATOMIC

}  // namespace atomics
}  // namespace

std::span<const Row> atomic_rows() { return atomics::rows; }

}  // namespace flagsweep::emulator

#include "backend/emulator/hazards/reductions.hpp"

#include <fmt/core.h>

#include <cmath>

#include "backend/emulator/machine/lanes.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

/// Padding is a zero, an infinity or the largest number.
bool is_padding(const std::byte* place, u32 bytes) {
    const u64 magnitude = bits_at(place, bytes) & ~u64{0} >> (65 - 8 * bytes);
    const u64 top = magnitude >> (8 * bytes - 8);
    return magnitude == 0 || top == 0x7f || (bytes == 2 && top >= 0x7b);
}

}  // namespace

ReductionWatch::ReductionWatch(const Environment& launch) : launch_(launch), line_of_(1) {
    std::map<std::pair<int, int>, u32> numbers;
    for (const ptx::Location& location : launch.kernel->module->locations)
        line_of_.push_back(
            numbers.try_emplace({location.file, location.line}, numbers.size() + 1).first->second);
    lines_.resize(numbers.size() + 1);
}

void ReductionWatch::start() {
    std::ranges::fill(lines_, Line());
    threads_.assign(launch_.block.volume(), {});
}

void ReductionWatch::on_write(History& history, const Touch& now, const Op& op, u64 byte, u32 barrier_at) {
    Line& line = line_at(now.location);
    Thread& thread = threads_[now.thread];
    const bool is_own = (history.write.happened && history.write.thread == now.thread) ||
                        (history.read_since_write && history.reads[0].thread == now.thread);
    history.accumulated = is_own && thread.fed_by != nullptr && thread.fed_at >= barrier_at &&
                          now.kind < Access::commuting && now.location >= 0;
    if (!history.accumulated) return;
    thread.updated_at = now.time;
    if (line.fed_by == nullptr || !line.fed_by->fans_out) line.fed_by = thread.fed_by;
    line.update = &op;
    line.byte = byte;
    line.barrier_at = barrier_at;
    line.updated_at[now.thread / warp_size] = now.time;
}

/// The location of the loop that makes the steps, or else of the op itself.
int ReductionWatch::loop_around(const Op& op) const {
    constexpr int most_lines_above = 4;
    const ptx::Module& module = *launch_.kernel->module;
    const SourcePosition own = ptx::users_line(module, op.location);
    for (const auto& [index, function] : launch_.kernel->functions) {
        const auto found = std::ranges::find_if(function.ops, [&](const Op& other) { return &other == &op; });
        for (auto jump = found; jump != function.ops.end(); ++jump) {
            if (jump->flow != Flow::jump || jump->immediate > found - jump) continue;
            const SourcePosition loop = ptx::users_line(module, jump->location);
            if (loop.file == own.file && loop.line <= own.line && own.line - loop.line <= most_lines_above)
                return jump->location;
        }
    }
    return op.location;
}

void ReductionWatch::report(Context& context, std::span<const History> histories, u32 granule,
                            Findings& findings) {
    for (const SharedArray& array : launch_.shared_arrays) {
        const auto updates_array = [&](const Line& line) {
            return line.update != nullptr && line.byte - array.offset < array.bytes;
        };
        if (std::ranges::any_of(
                lines_, [&](const Line& line) { return updates_array(line) && line.fed_by->fans_out; }))
            continue;
        for (const Line& step : lines_) {
            if (!updates_array(step)) continue;
            const u32 size = step.update->access_bytes;
            // A vector, a matrix's row and a wide copy each hold several values.
            if (step.update->elements > 1 || size > sizeof(u64)) continue;
            for (u32 byte = array.offset; size > 1 && byte + size <= array.offset + array.bytes;
                 byte += size) {
                const History& history = histories[byte / granule];
                const Touch& write = history.write;
                // The compiler may keep the last step's result in a register.
                const bool is_early =
                    write.time < step.barrier_at || write.time < step.updated_at[write.thread / warp_size];
                if (!write.happened || history.read_since_write || !is_early ||
                    is_padding(context.shared + byte, size))
                    continue;
                // An index beside a maximum is read only if the maximum wins.
                if (write.time < threads_[write.thread].unheard_from) continue;
                // A thread that goes on may carry the value in a register.
                if (history.accumulated &&
                    (&line_at(write.location) != &step || threads_[write.thread].updated_at > write.time))
                    continue;
                findings.add(
                    Hazard::Kind::lost_value, *launch_.kernel, loop_around(*step.update), write.location,
                    [&] {
                        return fmt::format(
                            "{} leaves {} in element {} of {}, and no later step of the reduction at {} "
                            "reads it",
                            describe_thread(launch_, context.block_index, write.thread, write.location),
                            history.accumulated ? "a partial result" : "a value",
                            (byte - array.offset) / size, array.name,
                            ptx::describe_location(*launch_.kernel->module, step.update->location));
                    },
                    history.accumulated);
            }
        }
    }
}

}  // namespace flagsweep::emulator

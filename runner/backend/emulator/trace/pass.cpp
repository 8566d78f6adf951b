#include "backend/emulator/trace/pass.hpp"

#include "base/parallel.hpp"
#include "model/small_floats.hpp"

namespace flagsweep::emulator::trace {
namespace {

/// Nothing for an integer, and for a float too narrow to have a shadow.
std::optional<ptx::Type> shadowed_type(ElementType type) {
    switch (type) {
        case ElementType::f16: return ptx::Type::f16;
        case ElementType::bf16: return ptx::Type::bf16;
        case ElementType::f32: return ptx::Type::f32;
        case ElementType::f64: return ptx::Type::f64;
        default: return std::nullopt;
    }
}

bool has_only_f64s(const Workload& workload) {
    const auto is_narrower = [](ElementType type) {
        return traits(type).is_float && type != ElementType::f64;
    };
    const auto has_narrower_scalar = [&](const Launch& launch) {
        return std::ranges::any_of(launch.parameters, [&](const Parameter& given) {
            return given.kind == Parameter::Kind::scalar && is_narrower(given.type);
        });
    };
    return std::ranges::count(workload.buffers, ElementType::f64, &DeviceBuffer::type) > 0 &&
           std::ranges::none_of(workload.buffers, is_narrower, &DeviceBuffer::type) &&
           std::ranges::none_of(workload.launches, has_narrower_scalar);
}

}  // namespace

TracedProgram::TracedProgram(LoadedProgram& loaded, const TraceRequest& asked)
    : program(loaded),
      request(asked),
      code{.goal = asked.goal,
           .is_all_f64 = asked.goal == TraceGoal::diagnose && has_only_f64s(loaded.workload())},
      kernels(loaded.traced_kernels(code)) {}

u64 TracedProgram::blocks() const {
    double count = 0;
    for (const Launch& launch : program.workload().launches)
        count += launch.copy ? 0 : static_cast<double>(launch.grid.volume());
    return static_cast<u64>(std::min(count * static_cast<double>(program.workload().steps), 0x1p63));
}

Pass::Pass(TracedProgram& traced, u8 leftovers)
    : traced_(traced),
      options_{.order_seed = traced.request.order_seed,
               .timeout_s = traced.request.goal == TraceGoal::diagnose ? HUGE_VAL : traced.request.budget_s,
               .guard = leftovers},
      tracer_(traced.code, traced.program.regions()) {
    traced.program.reset(options_.poison);
    const std::vector<DeviceBuffer>& buffers = traced.program.workload().buffers;
    for (std::size_t index = 0; index < buffers.size(); ++index)
        tracer_.set_type(traced.program.region_for(index), buffers[index].type);
}

void Pass::perturb_inputs(double amount) {
    tracer_.perturbation = amount;
    const std::vector<DeviceBuffer>& buffers = traced_.program.workload().buffers;
    tracer_.perturbs_degraded = std::ranges::none_of(buffers, [](const DeviceBuffer& buffer) {
        return is_input(buffer.role) && shadowed_type(buffer.type);
    });
    tracer_.perturbs_integers = std::ranges::none_of(buffers, is_input, &DeviceBuffer::role);
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const auto type = shadowed_type(buffers[index].type);
        if (!type || !is_input(buffers[index].role)) continue;
        const Area area = tracer_.area(traced_.program.region_for(index));
        const u32 size = ptx::size_of(*type);
        parallel_for(buffers[index].bytes / size, Cells::chunk * 64, [&](std::size_t begin, std::size_t end) {
            for (std::size_t at = begin; at < end; ++at) {
                const double real = real_value(*type, bits_at(area.start + at * size, size));
                if (std::isfinite(real))
                    area.write(
                        area.start + at * size, size,
                        cells_of(*type, {real, perturbed({real}, amount, at * buffers.size() + index)}));
            }
        });
    }
}

bool Pass::run(Allowance* allowance, HazardSearch* hazards) {
    Console console = Console::silent();
    try {
        instructions_ =
            traced_.program.run_steps(options_, console, {traced_.kernels, &tracer_, hazards, allowance});
    } catch (const AllowanceSpent&) {
        // Then the outputs' names mean the memory that was being written.
        if (traced_.program.position().step == 0) traced_.program.swap_buffers();
        return false;
    }
    traced_.program.read_back_symbols();
    return true;
}

void Pass::glance_at(std::size_t launch, Allowance allowance, HazardSearch& hazards) {
    Console console = Console::silent();
    try {
        traced_.program.run_alone(launch, options_, console,
                                  {traced_.kernels, &tracer_, &hazards, &allowance});
    } catch (const AllowanceSpent&) {
        return;
    } catch (const VariantFailure&) {
        return;
    }
}

Number Pass::element_in(const Area& area, const StoredOutput& output, std::size_t index) const {
    const std::byte* place = area.start + output.byte_of(index);
    const auto size = static_cast<u32>(traits(output.type).bytes);
    const u64 bits = bits_at(place, size);
    const auto cells = area.read(place, size);
    const Taint taint = std::max(cells[0].taint(), cells[1].taint());
    if (const auto type = shadowed_type(output.type)) {
        const double real = real_value(*type, bits);
        return number_in(*type, bits, cells)
            .value_or(Number{real, {real}, std::max(taint, least_taint(Mishap::lost))});
    }
    const unsigned unused = 64 - 8 * size;
    const auto byte = static_cast<u8>(bits);
    const DoubleDouble value = output.type == ElementType::e4m3   ? DoubleDouble{e4m3_to_float(byte)}
                               : output.type == ElementType::e5m2 ? DoubleDouble{e5m2_to_float(byte)}
                               : traits(output.type).is_signed
                                   ? split_long(static_cast<s64>(bits << unused) >> unused)
                                   : split_long(bits);
    // An integer that holds a rounded float's bits has no true value.
    return {value.high, value, cells[0].is_float() ? std::max(taint, least_taint(Mishap::lost)) : taint};
}

Number Pass::element(const StoredOutput& output, std::size_t index) {
    return element_in(tracer_.area(traced_.program.region_for(output.buffer)), output, index);
}

Taint Pass::worst_taint(const StoredOutput& output) {
    const Area area = tracer_.area(traced_.program.region_for(output.buffer));
    const u64 count = (area.bytes + sizeof(u32) - 1) / sizeof(u32);
    Taint worst = 0;
    for (u64 start = 0; area.is_marked() && start < count; start += Cells::chunk) {
        if (area.cells.touched[start / Cells::chunk] == 0) continue;
        for (const u32 tags : std::span(area.cells.tags + start, std::min(Cells::chunk, count - start)))
            worst = std::max(worst, Cell{tags}.taint());
    }
    return worst;
}

bool Pass::copy_true_values(const StoredOutput& output, OutputTrace& into) {
    std::atomic<bool> any_has_taint = false;
    const Area area = tracer_.area(traced_.program.region_for(output.buffer));
    into.high.resize(output.count);
    into.low.resize(traits(output.type).bytes == sizeof(double) ? output.count : 0);
    const bool is_plain_f32 = output.type == ElementType::f32 && output.stride == output.run * sizeof(float);
    parallel_for(output.count, std::size_t{1} << 16, [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin; index < end; ++index) {
            const u64 cell = output.offset / sizeof(float) + index;
            if (is_plain_f32 && area.cells.tags[cell] == Cell::of(Shape::single, 0).tags) {
                into.high[index] = area.cells.values[cell];
                continue;
            }
            const Number number = element_in(area, output, index);
            into.high[index] = number.truth.high;
            if (!into.low.empty()) into.low[index] = number.truth.low;
            if (number.taint != 0) any_has_taint.store(true, std::memory_order_relaxed);
        }
    });
    return any_has_taint;
}

std::vector<Element> Pass::marked_elements(const StoredOutput& output) {
    constexpr u64 chunk_bytes = Cells::chunk * sizeof(u32);
    const Area area = tracer_.area(traced_.program.region_for(output.buffer));
    std::vector<Element> found;
    for (std::size_t index = 0; area.is_marked() && index < output.count; ++index) {
        const u64 byte = output.byte_of(index);
        if (area.cells.touched[byte / chunk_bytes] == 0) {
            index += (chunk_bytes - 1 - byte % chunk_bytes) / output.stride * output.run;
            continue;
        }
        const auto cells = area.read(area.start + byte, static_cast<u32>(traits(output.type).bytes));
        if ((cells[0].tags | cells[1].tags) != 0) found.push_back({index, element_in(area, output, index)});
    }
    return found;
}

Digest Pass::fingerprint() const {
    Digest all;
    for (const StoredOutput& output : traced_.request.outputs) {
        const Region& region = *traced_.program.regions()[traced_.program.region_for(output.buffer)];
        const std::span<const std::byte> bytes(region.data, region.bytes);
        const std::size_t run_bytes = output.run * traits(output.type).bytes;
        // The padding between a structure's fields may hold anything.
        const std::size_t piece = output.stride == run_bytes ? output.count : output.run;
        for (std::size_t index = 0; index < output.count; index += piece)
            all = chain(all,
                        digest_of(bytes.subspan(output.byte_of(index), piece * traits(output.type).bytes)));
    }
    return all;
}

}  // namespace flagsweep::emulator::trace

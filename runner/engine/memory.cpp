#include "engine/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "reference/blas.hpp"

namespace flagsweep {
namespace {

/// What a run overwrites and the next needs again has a second, pristine copy.
std::uint64_t device_bytes_of(const Workload& workload) {
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < workload.buffers.size(); ++index)
        bytes += workload.buffers[index].bytes * (is_restored(workload, index) ? 2 : 1);
    return bytes;
}

}  // namespace

MemoryNeed memory_need(const Case& planned) {
    MemoryNeed need{.device = std::max(device_bytes_of(planned.workload), device_bytes_of(planned.promoted))};
    for (std::size_t index = 0; index < planned.buffers.size(); ++index) {
        const Buffer& buffer = planned.buffers[index];
        const std::uint64_t stored = planned.workload.buffers[index].bytes;
        need.buffers += stored;
        if (buffer.role != Role::scratch && !is_plain(buffer.shape, buffer.layout)) need.host += stored;
        if (is_input(buffer.role)) need.host += buffer.bytes();
        if (is_input(buffer.role) && planned.needs_promotion())
            need.host += planned.promoted.buffers[index].bytes;
        if (buffer.recorded.make) need.host += buffer.bytes();
    }
    for (const Output& output : planned.outputs) {
        const std::uint64_t elements = element_count(output.shape);
        need.host += 2 * elements * traits(output.type).bytes;  // the baseline's and the latest
        if (output.has(Reference::Kind::blas))
            need.host += blas_reference_bytes(output.reference->blas.problem, output.type);
        else if (output.reference)
            need.host += elements * sizeof(double) * (traits(output.type).bytes == 8 ? 2 : 1);
    }
    return need;
}

void require_memory(const Case& planned, std::uint64_t host_bytes,
                    std::optional<std::uint64_t> device_bytes) {
    const MemoryNeed need = memory_need(planned);
    const auto require = [&](std::uint64_t needed, std::uint64_t present, std::string_view kind,
                             std::string_view owner) {
        if (needed <= present) return;
        const Buffer& largest = *std::ranges::max_element(planned.buffers, {}, &Buffer::bytes);
        const auto size = [](std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
        throw InputError(planned.position_of(largest),
                         fmt::format("the case '{}' needs {} of {} memory, and {} has {}; its largest buffer "
                                     "is '{}', {} of shape {}",
                                     planned.name, size(needed), kind, owner, size(present), largest.name,
                                     size(largest.bytes()), to_string(largest.shape)));
    };
    if (device_bytes > 0U) require(need.device, *device_bytes, "device", "the GPU");
    require(need.host + (device_bytes == 0U ? need.device : 0), host_bytes, "host", "this machine");
}

}  // namespace flagsweep

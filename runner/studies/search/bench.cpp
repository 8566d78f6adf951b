#include "studies/search/bench.hpp"

#include <fcntl.h>

#include <algorithm>

namespace flagsweep::search {
namespace {

/// As cudaMalloc aligns.
constexpr std::size_t tile_alignment = 256;

std::size_t widening_of(const DeviceBuffer& buffer, bool promoted) {
    return promoted && buffer.type == ElementType::f32 ? 2 : 1;
}

void stack(Launch& launch, const Tiling& tiling) {
    launch.grid.*tiling.axis *= static_cast<std::uint32_t>(tiling.count);
    for (Parameter& parameter : launch.parameters) {
        if (parameter.name != tiling.size_name) continue;
        char* size = reinterpret_cast<char*>(parameter.bytes.data());
        const auto bytes = static_cast<u32>(traits(parameter.type).bytes);
        store_bits(size, bytes, load_bits(size, bytes) * tiling.count);
    }
}

}  // namespace

std::size_t Tiling::stride(const DeviceBuffer& buffer) const {
    if (!buffer.symbol.empty()) return 0;
    return is_stacked ? buffer.bytes : (buffer.bytes + tile_alignment - 1) / tile_alignment * tile_alignment;
}

Workload Tiling::applied_to(const Case& planned, bool promoted) const {
    Workload workload = promoted ? planned.promoted : planned.workload;
    const auto start_of = [&](std::size_t tile, std::size_t buffer) {
        const DeviceBuffer& own = planned.workload.buffers[buffer];
        return tile * stride(own) * widening_of(own, promoted);
    };
    for (std::size_t buffer = 0; buffer < workload.buffers.size(); ++buffer)
        workload.buffers[buffer].bytes += start_of(count - 1, buffer);
    if (is_stacked) {
        for (Launch& launch : workload.launches) stack(launch, *this);
        return workload;
    }
    const std::vector<Launch> own_launches = workload.launches;
    for (std::size_t tile = 1; tile < count; ++tile) {
        for (Launch launch : own_launches) {
            for (Parameter& parameter : launch.parameters)
                for (Relocation& pointer : parameter.pointers)
                    pointer.offset += start_of(tile, pointer.buffer);
            if (launch.copy) {
                launch.copy->from_offset += start_of(tile, launch.copy->from);
                launch.copy->to_offset += start_of(tile, launch.copy->to);
            }
            workload.launches.push_back(std::move(launch));
        }
    }
    return workload;
}

void Tiling::fill(const DeviceBuffer& buffer, std::span<const std::byte> stored, bool promoted,
                  std::span<std::byte> into) const {
    const std::size_t widening = widening_of(buffer, promoted);
    if (widening == 1) std::ranges::copy(stored, into.begin());
    for (std::size_t at = 0; widening == 2 && at < stored.size(); at += sizeof(float))
        store_as<u64>(reinterpret_cast<char*>(&into[2 * at]),
                      bits_as<u64>(double{load_as<float>(reinterpret_cast<const char*>(&stored[at]))}));
    for (std::size_t tile = 1; tile < count && stride(buffer) > 0; ++tile)
        std::copy_n(into.data(), stored.size() * widening, &into[tile * stride(buffer) * widening]);
}

Bench::Bench(Device& device, Workload workload) : device_(device), workload_(std::move(workload)) {
    for (const DeviceBuffer& buffer : workload_.buffers) {
        Input& input = inputs_.emplace_back();
        if (!is_input(buffer.role)) continue;
        input.mappings[0] = std::make_shared<MappedMemory>(buffer.bytes, Sharing::with_workers);
        input.mappings[1] = std::make_shared<MappedMemory>(
            Descriptor(fcntl(input.mappings[0]->descriptor(), F_DUPFD_CLOEXEC, 0)));
    }
}

std::span<std::byte> Bench::edit(std::size_t buffer) {
    inputs_[buffer].is_edited = true;
    return inputs_[buffer].mappings[0]->bytes();
}

void Bench::fill(const Case& planned, const Tiling& tiling, const Image& image, bool promoted) {
    for (std::size_t buffer = 0; buffer < image.size(); ++buffer) {
        if (!image[buffer].empty())
            tiling.fill(planned.workload.buffers[buffer], image[buffer], promoted, edit(buffer));
    }
}

void Bench::upload() {
    DeviceSetup setup{workload_};
    for (Input& input : inputs_) {
        if (std::exchange(input.is_edited, false)) std::swap(input.mappings[0], input.mappings[1]);
        if (input.mappings[0]) setup.inputs.push_back(input.mappings[0]);
    }
    device_.use(std::move(setup));
}

RunReport Bench::run(Device::Loaded& program) {
    upload();
    RunReport report = program.run({});
    device_.take_output();
    return report;
}

TraceReport Bench::trace(Device::Loaded& program, const TraceRequest& request) {
    upload();
    TraceReport report = program.trace(request);
    device_.take_output();
    return report;
}

std::vector<MappedMemory> Bench::read_outputs() {
    std::vector<MappedMemory> outputs(workload_.buffers.size());
    for (std::size_t buffer = 0; buffer < outputs.size(); ++buffer)
        if (is_output(workload_.buffers[buffer].role)) outputs[buffer] = read(buffer);
    return outputs;
}

}  // namespace flagsweep::search

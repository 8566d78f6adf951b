#include "backend/emulator/buffers.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace flagsweep::emulator {

Buffers::Buffers(const std::vector<DeviceBuffer>& buffers)
    : buffers_(buffers), regions_(first_buffer_region), homes_(buffers.size()) {
    for (const DeviceBuffer& buffer : buffers) {
        std::byte* data = storage_.emplace_back(std::max<std::size_t>(buffer.bytes, 1)).bytes().data();
        regions_.push_back({.data = data,
                            .bytes = buffer.bytes,
                            .written = true,
                            .expects_writes = buffer.role != Role::in});
    }
    std::iota(homes_.begin(), homes_.end(), 0);
}

std::span<std::byte> Buffers::bytes(std::size_t buffer) const {
    const Region& region = regions_[region_index(buffer)];
    return {region.data, region.bytes};
}

void Buffers::reset(u8 poison) {
    constexpr std::size_t piece_bytes = std::size_t{8} << 20;
    std::iota(homes_.begin(), homes_.end(), 0);
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        const DeviceBuffer& buffer = buffers_[index];
        Region& region = regions_[region_index(index)];
        region.name = "'" + buffer.name + "'";
        if (!region.written && buffer.role != Role::out) continue;
        region.written = false;
        parallel_for(buffer.bytes, piece_bytes, [&](std::size_t begin, std::size_t end) {
            if (is_input(buffer.role))
                std::copy_n(&buffer.initial[begin], end - begin, region.data + begin);
            else
                std::fill_n(region.data + begin, end - begin,
                            std::byte{buffer.role == Role::out ? poison : u8{0}});
        });
    }
}

void Buffers::replace(std::size_t buffer, std::span<const std::byte> initial) {
    buffers_.at(buffer).initial = initial;
    regions_[first_buffer_region + buffer].written = true;
}

void Buffers::exchange(std::size_t first, std::size_t second) {
    std::swap(homes_.at(first), homes_.at(second));
    std::swap(regions_[region_index(first)].name, regions_[region_index(second)].name);
}

}  // namespace flagsweep::emulator

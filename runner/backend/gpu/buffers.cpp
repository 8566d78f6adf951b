#include "backend/gpu/buffers.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

namespace flagsweep::gpu {

Buffers::Buffers(const Workload& workload, Instruments& instruments, Staging& staging, KeptInputs& kept)
    : workload_(workload), instruments_(instruments), staging_(staging), kept_(kept) {
    kept.make_room_for(workload);
    for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
        const DeviceBuffer& buffer = workload.buffers[index];
        const std::string purpose = fmt::format("'{}'", buffer.name);
        Allocation& allocation =
            allocations_.emplace_back(Allocation{DeviceMemory(buffer.bytes + 2 * guard_bytes, purpose)});
        addresses_.push_back(home_of(index));
        allocation.is_restored = is_restored(workload, index);
        if (allocation.is_restored) allocation.pristine = DeviceMemory(buffer.bytes, purpose);
    }
    guards_.emplace(workload, addresses_, instruments);
    for (std::size_t index = 0; index < allocations_.size(); ++index) take_input(index);
}

void Buffers::take_input(std::size_t index) {
    const DeviceBuffer& buffer = workload_.buffers[index];
    Allocation& allocation = allocations_[index];
    if (allocation.is_restored) {
        upload(allocation.pristine.address(), buffer);
    } else if (buffer.role == Role::in) {
        upload(home_of(index), buffer);
        allocation.uploaded = instruments_.fingerprint(home_of(index), buffer.bytes);
    }
}

CUdeviceptr Buffers::home_of(std::size_t buffer) const {
    return allocations_[buffer].memory.address() + guard_bytes;
}

void Buffers::upload(CUdeviceptr to, const DeviceBuffer& buffer) {
    if (kept_.restore(buffer, to)) return;
    std::span<const std::byte> bytes = buffer.initial.first(buffer.bytes);
    std::vector<std::byte> relocated;
    if (!buffer.pointers.empty()) bytes = relocated = std::vector(bytes.begin(), bytes.end());
    for (const Relocation& pointer : buffer.pointers) {
        const CUdeviceptr address = home_of(pointer.buffer) + pointer.offset;
        std::memcpy(&relocated[pointer.at], &address, sizeof address);
    }
    staging_.upload(to, bytes, fmt::format("uploading '{}'", buffer.name));
    kept_.keep(buffer, to);
}

void Buffers::reset(std::optional<std::uint8_t> poison, std::uint8_t guard) {
    guards_->fill(guard);
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
        const DeviceBuffer& buffer = workload_.buffers[index];
        addresses_[index] = home_of(index);
        if (allocations_[index].is_restored)
            copy_on_device(home_of(index), allocations_[index].pristine.address(), buffer.bytes);
        else if (allocations_[index].changed_by_kernel)
            upload(home_of(index), buffer);
        else if (buffer.role == Role::scratch || (buffer.role == Role::out && poison))
            fill_on_device(home_of(index), buffer.role == Role::out ? *poison : 0, buffer.bytes);
    }
}

void Buffers::exchange() {
    for (const auto& [first, second] : workload_.swaps) std::swap(addresses_[first], addresses_[second]);
}

std::vector<std::string> Buffers::changed_inputs() {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
        const DeviceBuffer& buffer = workload_.buffers[index];
        if (buffer.role != Role::in || allocations_[index].is_restored) continue;
        if (instruments_.fingerprint(home_of(index), buffer.bytes) == allocations_[index].uploaded) continue;
        allocations_[index].changed_by_kernel = true;
        names.push_back(buffer.name);
    }
    return names;
}

}  // namespace flagsweep::gpu

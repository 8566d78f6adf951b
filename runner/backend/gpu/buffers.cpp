#include "backend/gpu/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.hpp"

namespace flagsweep::gpu {
namespace {

constexpr std::size_t guard_bytes = 16384;

/// The offset of the first changed byte in a guard zone, which is then made whole again.
std::optional<std::size_t> damage_in_guard(CUdeviceptr zone, std::uint8_t guard_byte) {
    std::vector<unsigned char> bytes(guard_bytes);
    check(driver().cuMemcpyDtoH(bytes.data(), zone, guard_bytes), "reading a guard zone");
    const auto changed = std::ranges::find_if(bytes, [&](unsigned char byte) { return byte != guard_byte; });
    if (changed == bytes.end()) return std::nullopt;
    fill_on_device(zone, guard_byte, guard_bytes);
    return changed - bytes.begin();
}

}  // namespace

Buffers::Buffers(const Workload& workload, Instruments& instruments, Staging& staging)
    : workload_(workload), instruments_(instruments), staging_(staging) {
    for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
        const DeviceBuffer& buffer = workload.buffers[index];
        const std::string purpose = fmt::format("'{}'", buffer.name);
        Allocation& allocation =
            allocations_.emplace_back(Allocation{DeviceMemory(buffer.bytes + 2 * guard_bytes, purpose)});
        addresses_.push_back(home_of(index));
        allocation.is_restored = is_restored(workload, index);
        if (allocation.is_restored) allocation.pristine = DeviceMemory(buffer.bytes, purpose);
    }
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
    std::span<const std::byte> bytes = buffer.initial.first(buffer.bytes);
    std::vector<std::byte> relocated;
    if (!buffer.pointers.empty()) bytes = relocated = std::vector(bytes.begin(), bytes.end());
    for (const Relocation& pointer : buffer.pointers) {
        const CUdeviceptr address = home_of(pointer.buffer) + pointer.offset;
        std::memcpy(&relocated[pointer.at], &address, sizeof address);
    }
    staging_.upload(to, bytes, fmt::format("uploading '{}'", buffer.name));
}

void Buffers::reset(const RunOptions& options) {
    const bool new_guard = std::exchange(guard_, options.guard) != options.guard;
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
        const DeviceBuffer& buffer = workload_.buffers[index];
        addresses_[index] = home_of(index);
        if (new_guard) {
            fill_on_device(home_of(index) - guard_bytes, options.guard, guard_bytes);
            fill_on_device(home_of(index) + buffer.bytes, options.guard, guard_bytes);
        }
        if (allocations_[index].is_restored)
            copy_on_device(home_of(index), allocations_[index].pristine.address(), buffer.bytes);
        else if (allocations_[index].changed_by_kernel)
            upload(home_of(index), buffer);
        else if (buffer.role != Role::in)
            fill_on_device(home_of(index), buffer.role == Role::out ? options.poison : 0, buffer.bytes);
    }
}

void Buffers::exchange() {
    for (const auto& [first, second] : workload_.swaps) std::swap(addresses_[first], addresses_[second]);
}

void Buffers::check_guards() {
    std::string complaint;
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
        const DeviceBuffer& buffer = workload_.buffers[index];
        const auto before = damage_in_guard(home_of(index) - guard_bytes, *guard_);
        const auto after = damage_in_guard(home_of(index) + buffer.bytes, *guard_);
        if ((!before && !after) || !complaint.empty()) continue;
        const auto size = static_cast<std::int64_t>(traits(buffer.type).bytes);
        const std::int64_t element =
            after ? static_cast<std::int64_t>(buffer.bytes + *after) / size
                  : static_cast<std::int64_t>(*before) / size - static_cast<std::int64_t>(guard_bytes) / size;
        complaint = fmt::format("out of bounds: the kernel wrote element {} of '{}', which has {}", element,
                                buffer.name, buffer.bytes / size);
    }
    if (!complaint.empty()) throw VariantFailure(Status::crash, complaint, Fault::out_of_bounds);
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

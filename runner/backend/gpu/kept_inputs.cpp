#include "backend/gpu/kept_inputs.hpp"

#include <algorithm>

#include "base/status.hpp"

namespace flagsweep::gpu {

void KeptInputs::make_room_for(const Workload& workload) {
    std::uint64_t needed = 0;
    for (const DeviceBuffer& buffer : workload.buffers) needed += buffer.bytes;
    has_room_ = needed <= most_bytes_;
    if (has_room_) return;
    kept_.clear();
    bytes_ = 0;
}

bool KeptInputs::restore(const DeviceBuffer& buffer, CUdeviceptr to) const {
    const auto found = std::ranges::find(kept_, buffer.serial, &Kept::serial);
    if (found == kept_.end() || found->bytes != buffer.bytes || !buffer.pointers.empty()) return false;
    copy_on_device(to, found->memory.address(), buffer.bytes);
    return true;
}

void KeptInputs::keep(const DeviceBuffer& buffer, CUdeviceptr from) {
    constexpr std::size_t least_bytes = std::size_t{4}
                                        << 20;  // below it, allocating takes longer than uploading
    if (!has_room_ || buffer.serial == 0 || buffer.bytes < least_bytes || !buffer.pointers.empty()) return;
    for (; bytes_ + buffer.bytes > most_bytes_; kept_.pop_front()) bytes_ -= kept_.front().bytes;
    try {
        kept_.push_back({buffer.serial, buffer.bytes, DeviceMemory(buffer.bytes, buffer.name)});
    } catch (const VariantFailure&) {
        return;  // other processes have the memory
    }
    bytes_ += buffer.bytes;
    copy_on_device(kept_.back().memory.address(), from, buffer.bytes);
}

}  // namespace flagsweep::gpu

#pragma once

#include <deque>

#include "backend/gpu/driver.hpp"
#include "model/workload.hpp"

namespace flagsweep::gpu {

/// Copies of the latest inputs on the device, so that cases which share them upload them once.
class KeptInputs {
public:
    explicit KeptInputs(std::uint64_t device_bytes) : most_bytes_(device_bytes / 32) {}

    /// A large workload may need all of the device's memory, and so nothing is kept beside it.
    void make_room_for(const Workload& workload);

    /// Queues a copy of the buffer's initial bytes, if they are here.
    bool restore(const DeviceBuffer& buffer, CUdeviceptr to) const;
    void keep(const DeviceBuffer& buffer, CUdeviceptr from);

private:
    struct Kept {
        std::uint64_t serial = 0;
        std::size_t bytes = 0;
        DeviceMemory memory;
    };

    std::uint64_t most_bytes_;
    bool has_room_ = true;
    std::deque<Kept> kept_;  // the oldest first
    std::uint64_t bytes_ = 0;
};

}  // namespace flagsweep::gpu

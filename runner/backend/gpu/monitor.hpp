#pragma once

#include <future>
#include <optional>
#include <string>

#include "base/channel.hpp"
#include "model/conditions.hpp"

namespace flagsweep::gpu {

/// Reads a GPU's clocks, temperature and users from NVML. A reading takes milliseconds, so it is made on
/// another thread while the GPU is timed. Without NVML every reading is empty.
class Monitor {
public:
    /// NVML numbers the GPUs in its own way, so this one is named by its place on the PCI bus.
    explicit Monitor(std::string bus_id);

    /// Starts a reading, unless the last one is recent.
    void glance();

    /// The readings since the last call, or else the latest.
    Conditions take();

private:
    void collect();

    std::shared_future<void*> device_;
    std::future<Conditions> pending_;
    Clock::time_point started_;
    Conditions latest_;
    std::optional<Conditions> gathered_;
};

}  // namespace flagsweep::gpu

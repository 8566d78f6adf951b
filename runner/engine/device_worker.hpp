#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "model/backend.hpp"

namespace flagsweep {

/// The hidden command that runs serve_device; the back end, a thread count and the device's
/// number follow it.
inline constexpr const char* device_worker_command = "__device";

/// Beyond the first three, these are Backend's methods.
enum class DeviceRequest : std::uint8_t {
    describe,
    open,
    attach_input,  // for the next workload
    load_workload,
    replace_input,
    load_program,
    load_library,
    unload,
    run,
    trace,
    time,
    finish_timing,
    fingerprint,
    use_staging,
    read,
};

/// Drives a back end for the supervisor. A fault in a kernel ruins only this process.
void serve_device(const std::function<DeviceInfo()>& describe,
                  const std::function<std::unique_ptr<Backend>()>& open);

}  // namespace flagsweep

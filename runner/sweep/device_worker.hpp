#pragma once

#include <cstdint>
#include <string_view>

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
    load_program,
    load_library,
    unload,
    run,
    time,
    finish_timing,
    fingerprint,
    use_staging,
    read,
};

/// Drives a back end for the supervisor. A fault in a kernel ruins only this process.
void serve_device(std::string_view backend, int ordinal);

}  // namespace flagsweep

#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "model/backend.hpp"

namespace flagsweep {

/// The hidden command that runs serve_device; the back end, a thread count and the device's
/// number follow it.
inline constexpr const char* device_worker_command = "__device";

/// Most of these are Backend's methods.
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
    failure_of_turn,  // throws what ended the last `time`
    take_conditions,
    fingerprint,
    use_staging,
    read,
};

/// Of some buffers, by their indices.
using Fingerprints = std::vector<std::pair<std::size_t, Digest>>;

/// Why a `time` request has given no more samples.
enum class TurnsEnding : std::uint8_t { all_taken, other_outputs, failure };

/// Drives a back end for the supervisor. A fault in a kernel ruins only this process.
void serve_device(const std::function<DeviceInfo()>& describe,
                  const std::function<std::unique_ptr<Backend>()>& open);

}  // namespace flagsweep

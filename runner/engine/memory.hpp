#pragma once

#include <cstdint>

#include "engine/case.hpp"

namespace flagsweep {

/// The most that a case holds at one time. Cases run one after another.
struct MemoryNeed {
    std::uint64_t buffers = 0;
    std::uint64_t device = 0;
    std::uint64_t host = 0;
};

MemoryNeed memory_need(const Case& planned);

/// Throws InputError at the largest buffer, with the sizes. `device_bytes` is 0 where a back end keeps
/// its buffers in the host's memory, and absent where the device is not known yet.
void require_memory(const Case& planned, std::uint64_t host_bytes, std::optional<std::uint64_t> device_bytes);

}  // namespace flagsweep

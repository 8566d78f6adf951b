#pragma once

#include <cstdint>

#include "backend/gpu/driver.hpp"
#include "base/digest.hpp"
#include "model/program.hpp"

namespace flagsweep::gpu {

inline constexpr std::size_t guard_bytes = 16384;
inline constexpr double instrument_timeout_s = 30;

Module compile_instruments(int architecture);

/// flagsweep's own kernels.
class Instruments {
public:
    /// Throws MachineError unless a small kernel gives its known answer.
    Instruments(const Module& kernels, const Context& context);

    /// Identifies 4-byte aligned memory without copying it to the host.
    Digest fingerprint(CUdeviceptr start, std::size_t bytes);

    /// These only queue work.
    void evict_l2();
    /// Stops the stream until the host sets this flag, which lies in memory that the device can reach.
    void hold(const std::uint32_t* released);
    /// Numbers the bytes of the listed guard zones from `first`, and lowers `lowest` to any that is not
    /// `value`.
    void find_damage(CUdeviceptr zones, std::size_t count, unsigned value, std::uint64_t first,
                     CUdeviceptr lowest);

private:
    void check_health();

    Owned<CUmodule> module_;
    CUfunction fingerprint_kernel_ = nullptr;
    CUfunction hold_kernel_ = nullptr;
    CUfunction evict_kernel_ = nullptr;
    CUfunction damage_kernel_ = nullptr;
    DeviceMemory sums_;
    std::size_t filler_bytes_;
    DeviceMemory l2_filler_;
    unsigned most_blocks_;
};

}  // namespace flagsweep::gpu

#pragma once

#include <cstdint>
#include <functional>

#include "backend/gpu/driver.hpp"
#include "base/digest.hpp"
#include "model/program.hpp"

namespace flagsweep::gpu {

/// flagsweep's own kernels, which Instruments needs.
Module compile_instruments(int architecture);

/// Measures on the device: what memory holds, and how long work takes.
class Instruments {
public:
    /// Throws MachineError unless a small kernel gives its known answer.
    Instruments(const Module& kernels, const Context& context);

    /// Identifies 4-byte aligned memory without copying it to the host.
    Digest fingerprint(CUdeviceptr start, std::size_t bytes);

    /// The microseconds that the device takes over the work that `enqueue` gives it.
    double time(const std::function<void()>& enqueue, bool cold_l2, std::string_view name, double timeout_s);
    /// Of the last timing: how long the device went on after the host had queued the last of the work.
    /// Infinite if all was queued before it began.
    double backlog_us() const { return backlog_us_; }

private:
    struct FreeHost {
        // NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by then
        void operator()(void* start) const noexcept { driver().cuMemFreeHost(start); }
    };

    void check_health();
    void evict_l2();
    double between_events(const std::function<void()>& enqueue, std::string_view name, double timeout_s);

    Owned<CUmodule> module_;
    CUfunction fingerprint_kernel_ = nullptr;
    CUfunction hold_kernel_ = nullptr;
    CUfunction evict_kernel_ = nullptr;
    Owned<CUevent> started_;
    Owned<CUevent> stopped_;
    std::unique_ptr<std::uint32_t, FreeHost> released_;
    DeviceMemory sums_;
    std::size_t filler_bytes_;
    DeviceMemory l2_filler_;
    unsigned most_blocks_;
    double backlog_us_ = 0;
    double events_us_ = 0;  // what two events take with nothing between them
};

}  // namespace flagsweep::gpu

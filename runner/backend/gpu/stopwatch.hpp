#pragma once

#include <cstdint>
#include <functional>

#include "backend/gpu/instruments.hpp"
#include "model/backend.hpp"

namespace flagsweep::gpu {

/// Times work on the device, one sample at a time: events amid a longer queue are late and noisy.
class Stopwatch {
public:
    /// The instruments must outlive it.
    explicit Stopwatch(Instruments& instruments);

    /// Of the launches that `enqueue` gives the device. Throws as `wait_for_stream` does.
    Sample time(const std::function<void()>& enqueue, std::uint64_t launches, std::string_view name,
                double timeout_s);

private:
    struct FreeHost {
        // NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by then
        void operator()(void* start) const noexcept { driver().cuMemFreeHost(start); }
    };

    Instruments& instruments_;
    Owned<CUevent> started_;
    Owned<CUevent> stopped_;
    std::unique_ptr<std::uint32_t, FreeHost> released_;
    double events_us_ = 0;  // what two events take with nothing between them
};

}  // namespace flagsweep::gpu

#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "backend/gpu/instruments.hpp"
#include "base/channel.hpp"
#include "model/backend.hpp"

namespace flagsweep::gpu {

/// Times turns of work on the device. The host queues several ahead, so the device does not wait for it.
class Stopwatch {
public:
    /// The instruments must outlive it.
    explicit Stopwatch(Instruments& instruments);

    /// Forgets the turns that were not awaited; the next is turn 0. Each has this many launches, and comes
    /// with about `untimed` other operations. Without that number, the host does not go ahead of the device.
    void restart(std::uint64_t launches, std::optional<std::uint64_t> untimed);

    bool has_room() const { return queued_.size() < depth_; }
    /// Only the work that `enqueue` gives the device is timed.
    void queue(const std::function<void()>& enqueue, bool cold_l2);
    /// Of the oldest turn in the queue. Throws as `wait_for_stream` does.
    Sample await(std::string_view name, double timeout_s);

    /// The last that the device began, which even a ruined context shows.
    std::size_t turn_on_device() const;

private:
    struct Turn {
        Owned<CUevent> started;
        Owned<CUevent> stopped;
        /// When the host had queued the last of the work, if the device had begun by then.
        std::optional<Clock::time_point> queued_late;
    };
    struct FreeHost {
        // NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by then
        void operator()(void* start) const noexcept { driver().cuMemFreeHost(start); }
    };

    Instruments& instruments_;
    std::unique_ptr<Gate, FreeHost> gate_;
    std::deque<Turn> queued_;
    std::vector<Turn> spare_;
    std::uint64_t first_ticket_ = 1;
    std::uint64_t launches_ = 0;
    std::size_t depth_ = 1;
    double events_us_ = 0;  // what two events take with nothing between them
};

}  // namespace flagsweep::gpu

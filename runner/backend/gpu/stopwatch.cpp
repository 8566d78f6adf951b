#include "backend/gpu/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/channel.hpp"

namespace flagsweep::gpu {
namespace {

/// A GPU that sets the pace has a full queue left when the host is done.
constexpr double short_queue = 200;

Owned<CUevent> make_event() {
    CUevent event = nullptr;
    require(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event");
    return Owned<CUevent>(event);
}

}  // namespace

Stopwatch::Stopwatch(Instruments& instruments)
    : instruments_(instruments), started_(make_event()), stopped_(make_event()) {
    void* flag = nullptr;
    require(driver().cuMemHostAlloc(&flag, sizeof *released_, CU_MEMHOSTALLOC_DEVICEMAP),
            "preparing to time");
    released_.reset(static_cast<std::uint32_t*>(flag));
    std::array<double, 9> empty_us{};
    for (double& sample : empty_us) sample = time([] {}, 0, "hold", instrument_timeout_s).microseconds;
    events_us_ = std::ranges::min(empty_us);
}

Sample Stopwatch::time(const std::function<void()>& enqueue, std::uint64_t launches, std::string_view name,
                       double timeout_s) {
    const std::atomic_ref released(*released_);
    released = 0;
    instruments_.hold(released_.get());
    check(driver().cuEventRecord(started_.get(), the_stream), "timing");
    enqueue();
    check(driver().cuEventRecord(stopped_.get(), the_stream), "timing");
    const bool started_early =
        static_cast<double>(launches) > short_queue && driver().cuEventQuery(started_.get()) == CUDA_SUCCESS;
    released = 1;
    const auto queued = Clock::now();
    wait_for_stream(name, timeout_s);
    const double backlog_us = 1e6 * seconds_since(queued);
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, started_.get(), stopped_.get()), "timing");
    const double microseconds = 1000.0 * milliseconds - events_us_;
    return {microseconds,
            started_early && backlog_us < microseconds * short_queue / static_cast<double>(launches)};
}

}  // namespace flagsweep::gpu

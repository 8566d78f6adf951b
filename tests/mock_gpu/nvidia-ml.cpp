// The state files `reasons` and `users` set what is reported.

#include "state.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* /*bus_id*/, void** device) {
    static int handle = 0;
    *device = &handle;
    return 0;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* megahertz) {
    *megahertz = clock == 1 ? 1500 : 2600;
    return 0;
}

int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* celsius) {
    *celsius = 61;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
    *reasons = state_number("reasons", 0);
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*into*/) {
    constexpr int insufficient_size = 7;
    *count = state_number("users", 1);
    return insufficient_size;
}
}
// NOLINTEND(readability-identifier-naming)

#include "backend/gpu/monitor.hpp"

#include <dlfcn.h>

#include <utility>

namespace flagsweep::gpu {
namespace {

constexpr double reading_interval_s = 0.05;

// NVML's header comes with neither NVRTC nor the runtime; these values are part of its stable ABI.
constexpr int nvml_success = 0;
constexpr int nvml_missing = 13;
constexpr int nvml_insufficient_size = 7;
constexpr int nvml_sm_clock = 1;
constexpr int nvml_memory_clock = 2;
constexpr int nvml_die_sensor = 0;
constexpr unsigned long long slowed_for_power = 0x04 | 0x80;
constexpr unsigned long long slowed_for_heat = 0x20 | 0x40;
constexpr unsigned long long slowed_by_hardware = 0x08;

template <typename... Arguments>
int call_nvml(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                               : nvml_missing;
}

void* find_in_nvml(const std::string& bus_id) {
    void* device = nullptr;
    if (call_nvml("nvmlInit_v2") != nvml_success) return nullptr;
    return call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &device) == nvml_success ? device
                                                                                                  : nullptr;
}

std::optional<std::int64_t> gauge(const char* name, void* device, int which) {
    unsigned value = 0;
    if (call_nvml(name, device, which, &value) != nvml_success) return std::nullopt;
    return value;
}

const char* throttling_of(void* device) {
    unsigned long long reasons = 0;
    if (call_nvml("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons) != nvml_success)
        call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);  // its older name
    if ((reasons & slowed_for_heat) != 0) return "temperature";
    if ((reasons & slowed_for_power) != 0) return "power";
    return (reasons & slowed_by_hardware) != 0 ? "hardware" : "";
}

/// By their count, since a container's process ids are not the driver's.
bool has_other_users(void* device) {
    unsigned count = 0;
    return call_nvml("nvmlDeviceGetComputeRunningProcesses_v3", device, &count,
                     static_cast<void*>(nullptr)) == nvml_insufficient_size &&
           count > 1;
}

Conditions read_conditions(void* device) {
    if (device == nullptr) return {};
    return {.sm_clock_mhz = gauge("nvmlDeviceGetClockInfo", device, nvml_sm_clock),
            .memory_clock_mhz = gauge("nvmlDeviceGetClockInfo", device, nvml_memory_clock),
            .temperature_c = gauge("nvmlDeviceGetTemperature", device, nvml_die_sensor),
            .throttled_by = throttling_of(device),
            .shared = has_other_users(device)};
}

}  // namespace

Monitor::Monitor(std::string bus_id)
    : device_(std::async(std::launch::async, find_in_nvml, std::move(bus_id))) {}

void Monitor::glance() {
    if (seconds_since(started_) < reading_interval_s) return;
    collect();
    started_ = Clock::now();
    pending_ = std::async(std::launch::async, [device = device_] { return read_conditions(device.get()); });
}

void Monitor::collect() {
    if (!pending_.valid()) return;
    latest_ = pending_.get();
    if (!gathered_) gathered_.emplace();
    gathered_->include(latest_);
}

Conditions Monitor::take() {
    collect();
    return std::exchange(gathered_, std::nullopt).value_or(latest_);
}

}  // namespace flagsweep::gpu

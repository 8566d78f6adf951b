#include "engine/session.hpp"

#include <fmt/core.h>

#include <set>

#include "base/parallel.hpp"
#include "engine/memory.hpp"

namespace flagsweep {
namespace {

std::deque<Device> start_devices(const SessionOptions& options) {
    if (std::set(options.devices.begin(), options.devices.end()).size() < options.devices.size())
        throw InputError(
            "--devices names a device twice; two workers on one would spoil each other's timings");
    std::deque<Device> devices;
    for (const int ordinal : options.devices.empty() ? std::vector{0} : options.devices)
        devices.emplace_back(options.backend, options.settings.timeout_s, ordinal);
    return devices;
}

}  // namespace

Session::Session(const SessionOptions& options)
    : devices_(start_devices(options)),
      pool_(thread_count(), options.settings.timeout_s, options.cache),
      store_{options.settings, pool_},
      head_start_(options.head_start),
      early_maker_(start_making(options.head_start)),
      info_(common_info()),
      builds_(pool_, info_) {}

std::jthread Session::start_making(const Case* planned) {
    // A large case may yet be refused for the device's memory.
    if (planned == nullptr || memory_need(*planned).host > most_bytes_ahead) return {};
    early_data_.emplace(store_, *planned);
    return std::jthread([this](const std::stop_token& stop) {
        work_in_background();
        early_data_->make_all(stop);
    });
}

void Session::end_head_start(const Case* done) {
    if (done != nullptr && done != head_start_) return;
    early_maker_ = {};
    early_data_.reset();
}

const DeviceInfo& Session::common_info() {
    pool_.warm_up();
    const DeviceInfo& first = devices_.front().info();
    for (Device& device : devices_) {
        if (device.info().name != first.name)
            throw InputError(
                fmt::format("--devices names different models, {} and {}; sweep each into a folder "
                            "of its own, and use `flagsweep compare`",
                            first.name, device.info().name));
    }
    return first;
}

void Session::require_room_for(const Case& planned) const {
    static const std::uint64_t host_bytes = host_memory_bytes();
    require_memory(planned, host_bytes, info_.memory_bytes);
}

}  // namespace flagsweep

#pragma once

#include <deque>
#include <thread>

#include "engine/builds.hpp"
#include "engine/host_data.hpp"

namespace flagsweep {

struct SessionOptions {
    std::string backend;
    RunSettings settings;
    std::vector<int> devices;  // none: the first
    CacheUse cache = CacheUse::read_and_write;
    /// Its inputs and references are made while the driver starts, and are held until `end_head_start`.
    const Case* head_start = nullptr;
};

/// Owns all that running cases takes: the devices, the compilers and their cache, and the host's inputs and
/// references. A CaseRunner runs one case with them.
class Session {
public:
    /// Waits until the devices have described themselves; they are opened meanwhile. Throws DeviceLost, and
    /// InputError for devices that are not alike.
    explicit Session(const SessionOptions& options);

    const RunSettings& settings() const { return store_.settings; }
    /// Of every device, so that a row does not depend on which one it lands on.
    const DeviceInfo& device_info() const { return info_; }

    std::deque<Device>& devices() { return devices_; }
    CompilePool& pool() { return pool_; }
    Builds& builds() { return builds_; }
    HostStore& store() { return store_; }

    /// Throws VariantFailure.
    Program build(const Case& planned, const Variant& variant) { return builds_.take({&planned, &variant}); }

    /// Throws InputError if the case fits neither the devices nor the host.
    void require_room_for(const Case& planned) const;

    /// Stops and frees what `head_start` began, unless another case is named. That case may be destroyed only
    /// after this, or the session.
    void end_head_start(const Case* done = nullptr);

private:
    std::jthread start_making(const Case* planned);
    const DeviceInfo& common_info();

    std::deque<Device> devices_;
    CompilePool pool_;
    HostStore store_;
    std::optional<CaseData> early_data_;
    const Case* head_start_;
    std::jthread early_maker_;
    DeviceInfo info_;
    Builds builds_;
};

}  // namespace flagsweep

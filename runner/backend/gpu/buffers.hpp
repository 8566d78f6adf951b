#pragma once

#include <string>
#include <vector>

#include "backend/gpu/guards.hpp"
#include "backend/gpu/kept_inputs.hpp"
#include "backend/gpu/staging.hpp"
#include "model/backend.hpp"

namespace flagsweep::gpu {

/// A workload's buffers on the device, each between two guard zones.
class Buffers {
public:
    /// Uploads the inputs. The arguments must outlive the object.
    Buffers(const Workload& workload, Instruments& instruments, Staging& staging, KeptInputs& kept);

    /// Uploads a buffer's initial bytes, if it has any.
    void take_input(std::size_t index);

    /// Queues what puts the buffers in their initial state. Without a poison, `out` buffers stay as they are.
    void reset(std::optional<std::uint8_t> poison, std::uint8_t guard);

    /// Applies the workload's swaps.
    void exchange();

    CUdeviceptr address(std::size_t buffer) const { return addresses_[buffer]; }

    Guards& guards() { return *guards_; }

    /// After a run: the `in` buffers that it changed. They are uploaded again before every later run.
    std::vector<std::string> changed_inputs();

private:
    struct Allocation {
        DeviceMemory memory;
        DeviceMemory pristine;
        Digest uploaded;
        bool is_restored = false;
        bool changed_by_kernel = false;
    };

    CUdeviceptr home_of(std::size_t buffer) const;
    void upload(CUdeviceptr to, const DeviceBuffer& buffer);

    const Workload& workload_;
    Instruments& instruments_;
    Staging& staging_;
    KeptInputs& kept_;
    std::vector<Allocation> allocations_;
    std::vector<CUdeviceptr> addresses_;
    std::optional<Guards> guards_;
};

}  // namespace flagsweep::gpu

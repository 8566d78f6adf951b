#pragma once

#include <optional>
#include <vector>

#include "backend/gpu/instruments.hpp"
#include "base/status.hpp"
#include "model/workload.hpp"

namespace flagsweep::gpu {

/// The zones before and after each buffer, which show writes out of bounds.
class Guards {
public:
    struct Damage {
        std::size_t turn = 0;
        VariantFailure failure;
    };

    /// `homes` are where the buffers start. The other arguments must outlive the object.
    Guards(const Workload& workload, const std::vector<CUdeviceptr>& homes, Instruments& instruments);

    /// These queue work.
    void fill(std::uint8_t value);
    void inspect(std::size_t turn);

    /// Waits, and gives the first that an inspection has found since the last call.
    std::optional<Damage> take_damage();

private:
    const Workload& workload_;
    Instruments& instruments_;
    std::vector<CUdeviceptr> zones_;  // of each buffer, the one after it and then the one before it
    DeviceMemory table_;              // the first damage, and then `zones_`
    std::optional<std::uint8_t> value_;
};

}  // namespace flagsweep::gpu

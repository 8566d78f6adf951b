#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "backend/gpu/driver.hpp"

namespace flagsweep::gpu {

/// Host memory that is pinned once, since the device copies to and from it ten times as fast.
class Staging {
public:
    /// Memory that cannot be pinned still works, at the usual speed.
    void use(std::span<std::byte> memory);

    void upload(CUdeviceptr to, std::span<const std::byte> bytes, std::string_view doing);

private:
    struct Unpin {
        // NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded by then
        void operator()(std::byte* start) const noexcept { driver().cuMemHostUnregister(start); }
    };

    std::unique_ptr<std::byte, Unpin> pinned_;
    std::size_t size_ = 0;
};

}  // namespace flagsweep::gpu

#pragma once

#include <optional>
#include <string_view>

#include "capture/library/driver.hpp"
#include "capture/library/take_maker.hpp"

// What the driver's calls mean. A name may end in `_v2`, `_ptds` or `_ptsz`, which changes no parameter.
namespace flagsweep::capture {

enum class CallKind : std::uint8_t {
    ignored,
    launch,
    allocation,
    release,
    transfer,
    graph_start,
    graph_end,
    graph_launch
};

CallKind kind_of_call(std::string_view name);

struct LaunchCall {
    CUfunction function = nullptr;
    Dim3 grid;
    Dim3 block;
    std::uint32_t shared_bytes = 0;
    void** parameters = nullptr;
    void** extra = nullptr;
    const char* obstacle = nullptr;
};

LaunchCall launch_in(const CUpti_CallbackData& call);
Region allocation_in(const CUpti_CallbackData& call);
std::uint64_t address_released_in(const CUpti_CallbackData& call);
/// Nothing for a kind of copy that is not followed.
std::optional<Transfer> transfer_in(const CUpti_CallbackData& call);

}  // namespace flagsweep::capture

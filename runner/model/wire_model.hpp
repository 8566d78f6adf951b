#pragma once

#include "base/wire.hpp"
#include "model/backend.hpp"

namespace flagsweep::wire {

// clang-format off
template <> inline constexpr int member_count<Conditions> = 6;
template <> inline constexpr int member_count<DeviceBuffer> = 8;
template <> inline constexpr int member_count<DeviceInfo> = 6;
template <> inline constexpr int member_count<Launch> = 7;
template <> inline constexpr int member_count<Module> = 9;
template <> inline constexpr int member_count<Parameter> = 7;
template <> inline constexpr int member_count<Program> = 1;
template <> inline constexpr int member_count<RunReport> = 2;
template <> inline constexpr int member_count<Workload> = 4;
// clang-format on

}  // namespace flagsweep::wire

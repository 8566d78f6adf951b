#pragma once

#include <string>

#include "model/backend.hpp"
#include "model/variant.hpp"
#include "plan/case.hpp"

namespace flagsweep {

std::string processor_name();

/// All outside the config that a row can depend on: this program, its libraries, the device and the host.
NamedTexts describe_environment(const DeviceInfo& device);

/// Of all that the case's rows depend on, but for each one's own variant or library.
Digest case_identity(const Case& planned, const RunSettings& settings, const NamedTexts& environment);

}  // namespace flagsweep

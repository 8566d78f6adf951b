#pragma once

#include <string>

#include "engine/case.hpp"
#include "model/backend.hpp"
#include "model/run_settings.hpp"
#include "model/variant.hpp"

namespace flagsweep {

std::string processor_name();

/// All outside the config that a row can depend on: this program, its libraries, the device and the host.
NamedTexts describe_environment(const DeviceInfo& device);

/// Of the environment. The processor and its threads matter only to rows measured on the host, so a
/// sweep can go on under another --jobs, or on another node with the same GPU.
Digest environment_identity(const NamedTexts& environment, bool on_host);

/// Of all in the config and the data files that the case's rows depend on, but for each one's own variant or
/// library. Sources are left to `ProgramIds`.
Digest case_identity(const Case& planned, const RunSettings& settings);

}  // namespace flagsweep

#pragma once

#include <cstdint>

#include "backend/emulator/machine/context.hpp"

namespace flagsweep::emulator {

/// Throws the `launch_error` that an H100 would give. `registers` is a thread's need, or 0 if unknown.
void check_launch(const Kernel& kernel, const Launch& launch, std::int64_t registers);

/// With the kernel, the shape of the launch and the layout of shared memory filled in.
Environment make_environment(const Kernel& kernel, const Launch& launch);

/// After the parameters have been set.
void run_preamble(Environment& launch);

}  // namespace flagsweep::emulator

#pragma once

#include <memory>

#include "model/backend.hpp"

namespace flagsweep {

DeviceInfo emulator_device();

/// Executes each module's PTX as an H100 would. It stops by itself at RunOptions::timeout_s; a failure
/// whose cause begins "too big to emulate:" is one that a smaller workload would avoid.
std::unique_ptr<Backend> make_emulator();

}  // namespace flagsweep

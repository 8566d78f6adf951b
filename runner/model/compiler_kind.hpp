#pragma once

#include <cstdint>

namespace flagsweep {

/// What turns a kernel's source into PTX. With `ptx`, another compiler has done so already.
enum class Compiler : std::uint8_t { nvrtc, nvcc, ptx };

}  // namespace flagsweep

#pragma once

#include "model/digest.hpp"

namespace flagsweep {

/// Of what decides the code of every compilation: this program, NVRTC, its built-in library, the place of
/// the toolkit's headers, and the environment variables that NVRTC reads.
Digest toolchain_digest();

}  // namespace flagsweep

#pragma once

#include <string>
#include <vector>

#include "base/digest.hpp"

namespace flagsweep {

/// Of what decides the code of every compilation: this program, NVRTC, its built-in library, the place of
/// the toolkit's headers, and the environment variables that NVRTC reads.
Digest toolchain_digest();

/// An option that goes to NVRTC unread may name a file of further options or controls.
Digest digest_of_named_files(const std::vector<std::string>& options);

}  // namespace flagsweep

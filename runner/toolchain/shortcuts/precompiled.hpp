#pragma once

#include <optional>

#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/source/outside.hpp"

namespace flagsweep {

/// Compiles with the headers of the job's head precompiled, if this process has them or `may_precompile`.
/// Nothing if that cannot be done. `headers` are those that the job includes. For one thread only.
std::optional<CompilerOutput> run_with_precompiled_headers(const NvrtcJob& job, const OutsideHeaders& headers,
                                                           bool may_precompile);

}  // namespace flagsweep

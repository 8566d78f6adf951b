#pragma once

#include "toolchain/compiler.hpp"

namespace flagsweep {

/// As `snapshot_source`, for CUDA text that was cut out of `origin` and kept on the same lines. It is
/// compiled under that name, so that messages and findings point there.
SourceSnapshot snapshot_excerpt(const std::filesystem::path& file, const std::filesystem::path& origin,
                                const SourcePosition& named_at,
                                const std::vector<std::filesystem::path>& include_dirs,
                                const std::vector<std::string>& options);

/// Of the file that a snapshot's `text` came from, by which a report later tells whether it was edited.
Digest digest_of_origin(const std::string& path, const std::string& text);

}  // namespace flagsweep

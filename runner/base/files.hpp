#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/digest.hpp"
#include "base/errors.hpp"

namespace flagsweep {

/// Throws InputError at `named_at` unless `path` is a readable file; hints at a near name beside it.
void require_file(const std::filesystem::path& path, const SourcePosition& named_at);

/// The file's bytes. Throws as require_file does.
std::string read_file(const std::filesystem::path& path, const SourcePosition& named_at = {});

/// Of the file's bytes, which are read a piece at a time. Throws as require_file does.
Digest file_digest(const std::filesystem::path& path, const SourcePosition& named_at);

/// Readers see the old file or the new one, never a part. Throws MachineError.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace flagsweep

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "toolchain/compiler.hpp"
#include "toolchain/source/tokens.hpp"

namespace flagsweep {

/// The operand of an `#include`.
struct HeaderName {
    std::string name;
    bool quoted = false;

    bool operator==(const HeaderName&) const = default;
};

/// One search among the user's headers.
struct HeaderLookup {
    HeaderName header;
    std::string includer;
    Digest outcome;         // of the path and text that it found, or of what kind of header it is taken for
    std::string late_path;  // what it found, if the snapshot lacks that

    bool operator==(const HeaderLookup&) const = default;
};

/// Reads `"name"` or `<name>` from the start of `operand`.
std::optional<HeaderName> header_name(TokenSpan operand);

/// Throws InputError at `named_at` if it cannot be read, or is too large for a source.
std::string read_source_file(const std::filesystem::path& path, const SourcePosition& named_at);

/// Without `..`, unless a link makes that another file.
std::string tidy_path(const std::filesystem::path& path);

/// Where to look, in order. The system's and the toolkit's own headers are never the user's.
std::vector<std::string> header_candidates(const HeaderName& header, const std::string& includer,
                                           const std::vector<std::string>& include_dirs);

/// What a SourceSnapshot holds.
struct SourceFiles {
    std::string main;
    std::vector<std::string> include_dirs;
    std::map<std::string, std::string> texts;  // by path
    std::vector<HeaderLookup> lookups;         // each call of `find`, without repeats
    std::vector<std::string> late_paths;       // of the texts that `find` had to read

    std::string pack() const;
    static std::string main_of(const SourceSnapshot& snapshot);

    /// Puts the include folders of `options` before the snapshot's own.
    static SourceFiles unpack(const SourceSnapshot& snapshot, const std::vector<std::string>& options);

    /// The path of one of the user's or PyTorch's headers, or nothing. One that no snapshot could foresee,
    /// such as a header named by a define, is read now.
    std::optional<std::string> find(const HeaderName& header, const std::string& includer);

private:
    std::optional<std::string> search(const HeaderName& header, const std::string& includer);
};

}  // namespace flagsweep

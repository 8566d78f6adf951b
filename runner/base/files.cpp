#include "base/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include "base/failures.hpp"

namespace flagsweep {
namespace {

std::vector<std::string> names_beside(const std::filesystem::path& path) {
    std::vector<std::string> names;
    std::error_code ignored;
    const auto folder = path.has_parent_path() ? path.parent_path() : ".";
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
        names.push_back(entry.path().filename());
    return names;
}

}  // namespace

void require_file(const std::filesystem::path& path, const SourcePosition& named_at) {
    if (access(path.c_str(), R_OK) != 0) {
        const int cause = errno;
        const std::string hint =
            cause == ENOENT ? spelling_hint(path.filename().string(), names_beside(path)) : "";
        throw InputError(named_at,
                         fmt::format("cannot read '{}': {}{}", path.string(), std::strerror(cause), hint));
    }
    if (std::filesystem::is_directory(path))
        throw InputError(named_at, fmt::format("'{}' is a folder, not a file", path.string()));
    if (!std::filesystem::is_regular_file(path))
        throw InputError(named_at, fmt::format("'{}' is not a regular file", path.string()));
}

std::string read_file(const std::filesystem::path& path, const SourcePosition& named_at) {
    require_file(path, named_at);
    std::string content(std::filesystem::file_size(path), '\0');
    std::ifstream file(path, std::ios::binary);
    if (!file.read(content.data(), static_cast<std::streamsize>(content.size())))
        throw InputError(named_at, fmt::format("cannot read '{}': {}", path.string(), std::strerror(errno)));
    return content;
}

Digest file_digest(const std::filesystem::path& path, const SourcePosition& named_at) {
    require_file(path, named_at);
    std::ifstream file(path, std::ios::binary);
    std::string piece(file_digest_piece, '\0');
    Digest digest;
    while (file.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0)
        digest = chain(digest, std::string_view(piece.data(), file.gcount()));
    return digest;
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
    const auto partial = path.parent_path() / fmt::format(".{}.partial", path.filename().string());
    std::ofstream file(partial, std::ios::binary);
    file << content;
    file.close();
    if (file && std::rename(partial.c_str(), path.c_str()) == 0) return;
    const int cause = errno;
    unlink(partial.c_str());
    throw MachineError(fmt::format("cannot write '{}': {}", path.string(), describe_errno(cause)));
}

}  // namespace flagsweep

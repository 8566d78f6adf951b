#include "toolchain/source/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/headers.hpp"
#include "toolchain/source/pytorch.hpp"

namespace flagsweep {
namespace {

constexpr std::uintmax_t largest_source_bytes = 64 << 20;

bool is_ordinary_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return is_regular_file(path, ignored);
}

void append_field(std::string& bytes, std::string_view field) {
    const std::uint64_t size = field.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::string take_field(std::string_view& bytes) {
    std::uint64_t size = 0;
    if (bytes.size() < sizeof size) throw std::logic_error("a source snapshot is cut short");
    std::memcpy(&size, bytes.data(), sizeof size);
    std::string field(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + field.size());
    return field;
}

}  // namespace

std::string read_source_file(const std::filesystem::path& path, const SourcePosition& named_at) {
    require_file(path, named_at);
    if (const auto size = file_size(path); size > largest_source_bytes)
        throw InputError(
            named_at,
            fmt::format("'{}' has {}, and a source file may have {}; put data in a .npy file", path.string(),
                        format_bytes(static_cast<double>(size)), format_bytes(largest_source_bytes)));
    return read_file(path, named_at);
}

std::string tidy_path(const std::filesystem::path& path) {
    std::error_code ignored;
    const auto tidy = path.lexically_normal();
    return !exists(path, ignored) || equivalent(path, tidy, ignored) ? tidy : weakly_canonical(path, ignored);
}

std::vector<std::string> header_candidates(const HeaderName& header, const std::string& includer,
                                           const std::vector<std::string>& include_dirs) {
    std::vector<std::string> paths;
    const auto beside = tidy_path(std::filesystem::path(includer).parent_path() / header.name);
    if (header.quoted) paths.push_back(beside);
    const HeaderKind kind = header_kind(header.name);
    if (kind == HeaderKind::device) return paths;
    for (const std::filesystem::path dir : include_dirs) {
        const bool is_system = is_ordinary_file(dir / "cuda_runtime.h") ||
                               is_ordinary_file(dir / "stdio.h") || is_ordinary_file(dir / "Python.h") ||
                               is_pytorch_folder(dir);
        if (kind == HeaderKind::unknown || !is_system) paths.push_back(tidy_path(dir / header.name));
    }
    // Projects that write <own.h> build with -I. for it.
    if (!header.quoted && kind == HeaderKind::unknown) paths.push_back(beside);
    return paths;
}

std::optional<HeaderName> header_name(TokenSpan operand) {
    const std::string& first = token_at(operand, 0).text;
    if (first.size() > 2 && first.starts_with('"'))
        return HeaderName{replace_all(first.substr(1, first.size() - 2), "\\", "/"), true};
    if (first != "<") return std::nullopt;
    for (std::size_t i = 2; i < operand.size() && !operand[i].starts_line; ++i)
        if (operand[i] == ">")
            return HeaderName{replace_all(spelling_of(operand.subspan(1, i - 1)), "\\", "/")};
    return std::nullopt;
}

std::string SourceFiles::pack() const {
    std::string bytes;
    append_field(bytes, main);
    append_field(bytes, join(include_dirs, "\n"));
    for (const auto& [path, text] : texts) {
        append_field(bytes, path);
        append_field(bytes, text);
    }
    return bytes;
}

std::string SourceFiles::main_of(const SourceSnapshot& snapshot) {
    std::string_view bytes = snapshot.bytes;
    return take_field(bytes);
}

SourceFiles SourceFiles::unpack(const SourceSnapshot& snapshot, const std::vector<std::string>& options) {
    std::string_view bytes = snapshot.bytes;
    SourceFiles files{take_field(bytes), option_values(options, "include-path")};
    for (auto& dir : split_at(take_field(bytes), "\n")) files.include_dirs.push_back(std::move(dir));
    while (!bytes.empty()) {
        const std::string path = take_field(bytes);
        files.texts[path] = take_field(bytes);
    }
    return files;
}

std::optional<std::string> SourceFiles::search(const HeaderName& header, const std::string& includer) {
    const auto candidates = header_candidates(header, includer, include_dirs);
    for (const auto& path : candidates) {
        if (!texts.contains(path) && is_ordinary_file(path))
            texts[late_paths.emplace_back(path)] = decode_text(read_source_file(path, {includer}));
        if (texts.contains(path)) return path;
    }
    if (!is_pytorch_header(header.name)) return std::nullopt;
    auto [path, text] = pytorch_header(header.name, include_dirs);
    if (!texts.contains(path))
        texts[path] = text ? std::move(*text) : read_source_file(late_paths.emplace_back(path), {includer});
    return path;
}

std::optional<std::string> SourceFiles::find(const HeaderName& header, const std::string& includer) {
    auto path = search(header, includer);
    HeaderLookup lookup{header, includer,
                        path ? chain(digest_of(*path), texts.at(*path))
                             : digest_of(std::to_string(static_cast<int>(header_kind(header.name))))};
    if (path && std::ranges::count(late_paths, *path) > 0) lookup.late_path = *path;
    if (std::find(lookups.begin(), lookups.end(), lookup) == lookups.end()) lookups.push_back(lookup);
    return path;
}

}  // namespace flagsweep

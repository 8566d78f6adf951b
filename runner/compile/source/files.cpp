#include "compile/source/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compile/options.hpp"
#include "compile/source/headers.hpp"
#include "model/files.hpp"
#include "model/text.hpp"

namespace flagsweep {
namespace {

constexpr std::uintmax_t largest_source_bytes = 64 << 20;

std::string read_source_file(const std::filesystem::path& path, const SourcePosition& named_at) {
    require_file(path, named_at);
    if (const auto size = file_size(path); size > largest_source_bytes)
        throw InputError(
            named_at,
            fmt::format("'{}' has {}, and a source file may have {}; put data in a .npy file", path.string(),
                        format_bytes(static_cast<double>(size)), format_bytes(largest_source_bytes)));
    return read_file(path, named_at);
}

bool is_ordinary_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return is_regular_file(path, ignored);
}

/// Without `..`, unless a link makes that another file.
std::string tidy_path(const std::filesystem::path& path) {
    std::error_code ignored;
    const auto tidy = path.lexically_normal();
    return !exists(path, ignored) || equivalent(path, tidy, ignored) ? tidy : weakly_canonical(path, ignored);
}

/// Where to look, in order. The system's and the toolkit's own headers are never the user's.
std::vector<std::string> header_candidates(const HeaderName& header, const std::string& includer,
                                           const std::vector<std::string>& include_dirs) {
    std::vector<std::string> paths;
    const auto beside = tidy_path(std::filesystem::path(includer).parent_path() / header.name);
    if (header.quoted) paths.push_back(beside);
    const HeaderKind kind = header_kind(header.name);
    if (kind == HeaderKind::device) return paths;
    for (const std::filesystem::path dir : include_dirs) {
        const bool is_system = is_ordinary_file(dir / "cuda_runtime.h") || is_ordinary_file(dir / "stdio.h");
        if (kind == HeaderKind::unknown || !is_system) paths.push_back(tidy_path(dir / header.name));
    }
    // Projects that write <own.h> build with -I. for it.
    if (!header.quoted && kind == HeaderKind::unknown) paths.push_back(beside);
    return paths;
}

void append_field(std::string& bytes, std::string_view field) {
    const std::uint64_t size = field.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::string take_field(std::string_view& bytes) {
    std::uint64_t size = 0;
    if (bytes.size() < sizeof size) throw MachineError("a source snapshot is cut short");
    std::memcpy(&size, bytes.data(), sizeof size);
    std::string field(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + field.size());
    return field;
}

/// Reads every header that any choice of macros could include.
class SnapshotBuilder {
public:
    SnapshotBuilder(std::string main, std::vector<std::string> own_dirs, std::vector<std::string> option_dirs)
        : files_{std::move(main), std::move(own_dirs)}, search_dirs_(std::move(option_dirs)) {
        search_dirs_.insert(search_dirs_.end(), files_.include_dirs.begin(), files_.include_dirs.end());
    }

    void add(const std::string& path, std::string bytes) {
        const std::string& text = files_.texts[path] = decode_text(std::move(bytes));
        digest_ = chain(digest_, text);
        const Tokens tokens = tokenize(text);
        for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
            if (tokens[i] != "#" || !tokens[i].starts_line) continue;
            const bool includes = tokens[i + 1] == "include";
            if (!includes && tokens[i + 1] != "define") continue;
            const auto header = header_name(TokenSpan(tokens).subspan(includes ? i + 2 : i + 3));
            if (header && (includes || looks_like_source(header->name)))
                add_header(*header, {path, tokens[i].line});
            if (!header && includes) add_sources_beside({path, tokens[i].line});
        }
    }

    void add_header(const HeaderName& header, const SourcePosition& named_at) {
        for (const auto& path : header_candidates(header, named_at.file, search_dirs_))
            if (!files_.texts.contains(path) && is_ordinary_file(path))
                add(path, read_source_file(path, named_at));
    }

    SourceSnapshot finish() const {
        SourceSnapshot snapshot{.digest = digest_};
        append_field(snapshot.bytes, files_.main);
        append_field(snapshot.bytes, join(files_.include_dirs, "\n"));
        for (const auto& [path, text] : files_.texts) {
            append_field(snapshot.bytes, path);
            append_field(snapshot.bytes, text);
        }
        return snapshot;
    }

private:
    static bool looks_like_source(const std::filesystem::path& path) {
        return is_one_of(path.extension().string(), ".h .hh .hpp .hxx .cuh .inc .inl .def .cu");
    }

    /// For `#include MACRO`, whose value may come from the config.
    void add_sources_beside(const SourcePosition& named_at) {
        const auto folder = std::filesystem::path(named_at.file).parent_path();
        NameSet names;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored))
            if (looks_like_source(entry.path())) names.insert(entry.path().filename());
        for (const auto& name : names) add_header({name, true}, named_at);
    }

    SourceFiles files_;
    std::vector<std::string> search_dirs_;
    Digest digest_;
};

}  // namespace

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

std::optional<std::string> SourceFiles::find(const HeaderName& header, const std::string& includer) {
    const auto candidates = header_candidates(header, includer, include_dirs);
    for (const auto& path : candidates) {
        if (!texts.contains(path) && is_ordinary_file(path))
            texts[path] = decode_text(read_source_file(path, {includer}));
        if (texts.contains(path)) return path;
    }
    return std::nullopt;
}

SourceSnapshot snapshot_source(const std::filesystem::path& file, const SourcePosition& named_at,
                               const std::vector<std::filesystem::path>& include_dirs,
                               const std::vector<std::string>& options) {
    std::string bytes = read_source_file(file, named_at);
    const std::string main = tidy_path(file);
    SnapshotBuilder builder(main, {include_dirs.begin(), include_dirs.end()},
                            option_values(options, "include-path"));
    builder.add(main, std::move(bytes));
    for (const auto& header : option_values(options, "pre-include"))
        builder.add_header({header, true}, {main});
    return builder.finish();
}

SourceSnapshot snapshot_text(const std::string& name, const std::string& text) {
    SnapshotBuilder builder(name, {}, {});
    builder.add(name, text);
    return builder.finish();
}

}  // namespace flagsweep

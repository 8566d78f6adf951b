#include <algorithm>

#include "base/text.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/excerpt.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/source/pytorch.hpp"

namespace flagsweep {
namespace {

/// Reads a file and the headers that it names outright, under whatever condition.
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
            const bool includes = tokens[i] == "#" && tokens[i].starts_line && tokens[i + 1] == "include";
            if (!includes && tokens[i] != "__has_include") continue;
            if (const auto header = header_name(TokenSpan(tokens).subspan(i + 2)))
                add_header(*header, {path, tokens[i].line});
        }
    }

    void add_header(const HeaderName& header, const SourcePosition& named_at) {
        names_pytorch_ |= is_pytorch_header(header.name);
        for (const auto& path : header_candidates(header, named_at.file, search_dirs_)) {
            std::error_code ignored;
            const bool is_new =
                !files_.texts.contains(path) && std::filesystem::is_regular_file(path, ignored);
            digest_ = chain(digest_, is_new ? header.name : "");
            if (is_new) add(path, read_source_file(path, named_at));
        }
    }

    SourceSnapshot finish() {
        if (names_pytorch_ && std::ranges::none_of(search_dirs_, is_pytorch_folder))
            std::ranges::copy(installed_pytorch_folders(), std::back_inserter(files_.include_dirs));
        return {files_.pack(), digest_};
    }

private:
    SourceFiles files_;
    std::vector<std::string> search_dirs_;
    Digest digest_;
    bool names_pytorch_ = false;
};

}  // namespace

SourceSnapshot snapshot_source(const std::filesystem::path& file, const SourcePosition& named_at,
                               const std::vector<std::filesystem::path>& include_dirs,
                               const std::vector<std::string>& options) {
    return snapshot_excerpt(file, file, named_at, include_dirs, options);
}

SourceSnapshot snapshot_excerpt(const std::filesystem::path& file, const std::filesystem::path& origin,
                                const SourcePosition& named_at,
                                const std::vector<std::filesystem::path>& include_dirs,
                                const std::vector<std::string>& options) {
    std::string bytes = read_source_file(file, named_at);
    const std::string main = tidy_path(origin);
    SnapshotBuilder builder(main, {include_dirs.begin(), include_dirs.end()},
                            option_values(options, "include-path"));
    builder.add(main, std::move(bytes));
    for (const auto& header : option_values(options, "pre-include"))
        builder.add_header({header, true}, {main});
    return builder.finish();
}

Digest digest_of_origin(const std::string& path, const std::string& text) {
    try {
        const std::string whole = path.ends_with(".py") ? decode_text(read_source_file(path, {})) : text;
        return digest_of(whole.find(trim(text)) != std::string::npos ? whole : text);
    } catch (const InputError&) {
        return digest_of(text);  // a notebook's cell
    }
}

SourceSnapshot snapshot_text(const std::string& name, const std::string& text) {
    SnapshotBuilder builder(name, {}, {});
    builder.add(name, text);
    return builder.finish();
}

}  // namespace flagsweep

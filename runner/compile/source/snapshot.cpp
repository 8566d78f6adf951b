#include <algorithm>

#include "compile/options.hpp"
#include "compile/source/headers.hpp"
#include "compile/source/outside.hpp"
#include "compile/source/unit.hpp"
#include "model/status.hpp"
#include "model/text.hpp"

namespace flagsweep {
namespace {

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
            if (tokens[i] == "__has_include")
                add_tested_header(TokenSpan(tokens).subspan(i + 2), {path, tokens[i].line});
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
        for (const auto& path : header_candidates(header, named_at.file, search_dirs_)) {
            std::error_code ignored;
            if (!files_.texts.contains(path) && std::filesystem::is_regular_file(path, ignored))
                add(path, read_source_file(path, named_at));
        }
        // A standard header is supplied from libcu++.
        if (header_kind(header.name) != HeaderKind::unknown)
            outside_.insert({header.name, "cuda/std/" + header.name});
    }

    /// Follows `#include MACRO` with each value of each define, while the others have their first.
    void add_computed_headers(const std::vector<std::string>& options, const Defines& define_values) {
        if (!computes_includes_) return;
        const std::map<std::string, std::string> firsts(define_values.begin(), define_values.end());
        const CompileRequest usual{{files_.pack()}, {firsts.begin(), firsts.end()}, options};
        add_headers_of(usual);
        constexpr std::size_t most_values = 1000;
        for (std::size_t i = 0; i < std::min(define_values.size(), most_values); ++i) {
            CompileRequest other = usual;
            other.defines.push_back(define_values[i]);
            add_headers_of(other);
        }
        for (const auto& definition : option_values(options, "define-macro")) {
            CompileRequest other = usual;
            other.options.push_back("--define-macro=" + definition);
            add_headers_of(other);
        }
    }

    SourceSnapshot finish() const {
        std::vector<HeaderName> names;
        for (const auto& name : outside_) names.push_back({name});
        const Digest outside = scan_outside_headers(names, search_dirs_).digest;
        return {files_.pack(), outside == Digest() ? digest_ : chain(digest_, outside)};
    }

private:
    static bool looks_like_source(const std::filesystem::path& path) {
        return is_one_of(path.extension().string(), ".h .hh .hpp .hxx .cuh .inc .inl .def .cu");
    }

    /// For `#include MACRO`, whose value may come from the config.
    void add_sources_beside(const SourcePosition& named_at) {
        computes_includes_ = true;
        const auto folder = std::filesystem::path(named_at.file).parent_path();
        NameSet names;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored))
            if (looks_like_source(entry.path())) names.insert(entry.path().filename());
        for (const auto& name : names) add_header({name, true}, named_at);
    }

    void add_tested_header(TokenSpan operand, const SourcePosition& named_at) {
        const auto header = header_name(operand);
        if (header) add_header(*header, named_at);
        computes_includes_ |= !header;
    }

    void add_headers_of(const CompileRequest& request) {
        try {
            for (const HeaderLookup& lookup : preprocess(request).lookups)
                add_header(lookup.header, {lookup.includer});
        } catch (const VariantFailure&) {
            return;  // the rows of these values will say so
        }
    }

    SourceFiles files_;
    std::vector<std::string> search_dirs_;
    NameSet outside_;
    bool computes_includes_ = false;
    Digest digest_;
};

}  // namespace

SourceSnapshot snapshot_source(const std::filesystem::path& file, const SourcePosition& named_at,
                               const std::vector<std::filesystem::path>& include_dirs,
                               const std::vector<std::string>& options, const Defines& define_values) {
    std::string bytes = read_source_file(file, named_at);
    const std::string main = tidy_path(file);
    SnapshotBuilder builder(main, {include_dirs.begin(), include_dirs.end()},
                            option_values(options, "include-path"));
    builder.add(main, std::move(bytes));
    for (const auto& header : option_values(options, "pre-include"))
        builder.add_header({header, true}, {main});
    builder.add_computed_headers(options, define_values);
    return builder.finish();
}

SourceSnapshot snapshot_text(const std::string& name, const std::string& text) {
    SnapshotBuilder builder(name, {}, {});
    builder.add(name, text);
    return builder.finish();
}

}  // namespace flagsweep

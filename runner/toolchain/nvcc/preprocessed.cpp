#include "toolchain/nvcc/preprocessed.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "toolchain/fast_calls.hpp"
#include "toolchain/marked_calls.hpp"

namespace flagsweep {
namespace {

/// The file of the marker `# 12 "file" 1`.
std::string file_of_marker(std::string_view marker) {
    std::string file;
    const std::size_t end = marker.rfind('"');
    for (std::size_t at = marker.find('"') + 1; at < end; ++at)
        file += marker[marker[at] == '\\' ? ++at : at];
    return file;
}

}  // namespace

std::optional<std::string> path_in_snapshot(const std::string& path, const SourceFiles& snapshot) {
    std::error_code ignored;
    const auto name = std::filesystem::path(path).filename();
    for (const auto& [own, text] : snapshot.texts)
        if (own.ends_with(name.string()) && std::filesystem::equivalent(own, path, ignored)) return own;
    return std::nullopt;
}

Preprocessed::Preprocessed(std::string_view text, const SourceFiles& snapshot) : user_files_{snapshot.main} {
    std::vector<std::optional<std::size_t>> open_files(1);
    for (int number = 1; !text.empty();) {
        const std::string line(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        lines_.push_back({line, line.starts_with('#') ? std::nullopt : open_files.back(), number++});
        if (!line.starts_with("# ") || line.find('"') == std::string::npos ||
            std::isdigit(static_cast<unsigned char>(line[2])) == 0)
            continue;
        number = std::atoi(&line[2]);
        const std::string flags = line.substr(line.rfind('"') + 1);
        if (flags.starts_with(" 1")) open_files.push_back(enter(file_of_marker(line), snapshot));
        lines_.back().enters_user_file = open_files.back().has_value();
        if (flags.starts_with(" 2") && open_files.size() > 1) open_files.pop_back();
    }
}

std::optional<std::size_t> Preprocessed::enter(const std::string& path, const SourceFiles& snapshot) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) files_read_.insert(path);
    const auto own = path_in_snapshot(path, snapshot);
    if (!own) return std::nullopt;
    if (std::ranges::count(user_files_, *own) == 0) user_files_.push_back(*own);
    return std::ranges::find(user_files_, *own) - user_files_.begin();
}

Tokens Preprocessed::user_tokens() const {
    Tokens tokens;
    // Neighbouring lines are read together, since a raw string may span them.
    for (std::size_t first = 0, end = 0; first < lines_.size(); first = std::max(end, first + 1)) {
        std::string text;
        for (end = first; end < lines_.size() && lines_[end].user_file; ++end)
            text += lines_[end].text + "\n";
        for (Token& token : tokenize(text, lines_[first].user_file.value_or(0))) {
            token.column = static_cast<int>(first) + token.line - 1;
            token.line = lines_[token.column].number;
            tokens.push_back(std::move(token));
        }
    }
    return tokens;
}

Unit Preprocessed::unit() const {
    Unit unit{.files = user_files_};
    const Tokens tokens = user_tokens();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        unit.tokens.push_back(tokens[at]);
        unit.tokens.back().column = 0;
        const std::string& attribute = token_at(tokens, at + 3).text;
        if (tokens[at] != "__attribute__" ||
            !is_one_of(attribute, "global device host constant shared managed launch_bounds"))
            continue;
        const std::size_t end = std::max(after_group(tokens, at + 1), at + 4);
        unit.tokens.back().text = "__" + attribute + "__";
        std::ranges::copy(TokenRange{at + 4, end - 2}.in(tokens), std::back_inserter(unit.tokens));
        at = end - 1;
    }
    return unit;
}

std::string Preprocessed::text(const CompileRequest& request) const {
    std::map<std::size_t, std::string> rewritten;
    std::string declarations;
    if (!request.fast_calls.empty() || request.marks_calls) {
        Selection code{.tokens = user_tokens()};
        declarations = request.marks_calls ? mark_calls(code.tokens)
                                           : use_fast_calls({.files = user_files_}, code, request.fast_calls);
        for (const Token& token : code.tokens)
            if (token.generated) rewritten[token.column];
        for (const Token& token : code.tokens)
            if (const auto line = rewritten.find(token.column); line != rewritten.end())
                line->second += (token.spaced || token.generated ? " " : "") + token.text;
        declarations =
            replace_all(replace_all(declarations, "__host__", "__attribute__((host))"),
                        "__device__ __forceinline__", "__attribute__((device, always_inline)) inline");
    }
    std::string text;
    for (std::size_t index = 0; index < lines_.size(); ++index) {
        // Before the marker of the user's first file come only the toolkit's headers.
        if (lines_[index].enters_user_file) text += std::exchange(declarations, "");
        text.append(rewritten.contains(index) ? rewritten.at(index) : lines_[index].text) += '\n';
    }
    return text;
}

}  // namespace flagsweep

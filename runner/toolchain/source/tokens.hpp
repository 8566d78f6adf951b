#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

struct Token {
    enum class Kind : std::uint8_t { identifier, number, literal, punctuation, directive };

    Kind kind = Kind::punctuation;
    std::string text;
    std::size_t file = 0;  // index into the unit's files
    int line = 0;
    int column = 0;
    bool starts_line = false;
    bool spaced = false;      // white space comes before it
    bool generated = false;   // by a macro or a rewrite, so it may not touch its neighbours
    std::vector<int> hidden;  // the macros that produced it and may not expand it again

    bool is_identifier() const { return kind == Kind::identifier; }
    bool operator==(std::string_view spelling) const { return text == spelling; }
};

/// Of brackets, classes and macro arguments: what reads them recurses.
inline constexpr int deepest_source_nesting = 512;

using Tokens = std::vector<Token>;
using TokenSpan = std::span<const Token>;

/// C++ preprocessing tokens, without comments. Accepts any bytes.
Tokens tokenize(std::string_view text, std::size_t file = 0);

/// The tokens of `text`, all placed where `place` is.
Tokens tokens_at(std::string_view text, const Token& place);

/// On one line, spaced as they were written.
std::string spelling_of(TokenSpan tokens);

/// The token at `index`, or an empty one beyond either end.
const Token& token_at(TokenSpan tokens, std::size_t index);

/// The index after the bracket that closes the `(`, `[` or `{` at `open`; the end if none does.
std::size_t after_group(TokenSpan tokens, std::size_t open);

/// The index after the `>` that closes the `<` at `open`, or `open + 1` if it is a comparison.
std::size_t after_angles(TokenSpan tokens, std::size_t open);

/// The parts between commas that are outside all brackets, angle brackets included.
std::vector<TokenSpan> split_list(TokenSpan tokens);

bool mentions(TokenSpan tokens, std::string_view words);

}  // namespace flagsweep

#include "toolchain/source/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

class SourceLexer {
public:
    SourceLexer(std::string_view text, std::size_t file) : file_(file) { splice_lines(text); }

    Tokens run() {
        Tokens tokens;
        for (bool first = true;; first = false) {
            Token token{.file = file_, .starts_line = first};
            skip_blanks(token);
            if (at_ >= text_.size()) return tokens;
            const std::size_t start = at_;
            const auto line = std::upper_bound(line_starts_.begin(), line_starts_.end(), start) - 1;
            token.line = static_cast<int>(line - line_starts_.begin()) + 1;
            token.column = static_cast<int>(start - *line) + 1;
            token.kind = scan_token();
            token.text = text_.substr(start, at_ - start);
            tokens.push_back(std::move(token));
        }
    }

private:
    /// Joins continued lines and makes every line end `\n`, remembering where the file's lines began.
    void splice_lines(std::string_view text) {
        for (std::size_t i = 0; i < text.size(); ++i) {
            if (text[i] != '\r' && text[i] != '\n') {
                text_ += text[i];
                continue;
            }
            if (text.substr(i, 2) == "\r\n") ++i;
            const std::size_t last = text_.find_last_not_of(" \t");
            if (last != std::string::npos && last >= line_starts_.back() && text_[last] == '\\')
                text_.resize(last);
            else
                text_ += '\n';
            line_starts_.push_back(text_.size());
        }
    }

    char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

    void skip_blanks(Token& next) {
        for (; at_ < text_.size(); next.spaced = true) {
            if (peek() == '/' && peek(1) == '/') {
                at_ = std::min(text_.find('\n', at_), text_.size());
            } else if (peek() == '/' && peek(1) == '*') {
                const std::size_t close = text_.find("*/", at_ + 2);
                if (close == std::string::npos) return;  // left for the compiler to report
                at_ = close + 2;
            } else if (static_cast<unsigned char>(peek()) <= ' ') {
                next.starts_line |= peek() == '\n';
                ++at_;
            } else {
                return;
            }
        }
    }

    Token::Kind scan_token() {
        if (is_decimal_digit(peek()) || (peek() == '.' && is_decimal_digit(peek(1)))) return scan_number();
        const std::size_t start = at_;
        skip_word();
        const std::string_view word = std::string_view(text_).substr(start, at_ - start);
        const bool raw = peek() == '"' && is_one_of(word, "R LR uR UR u8R");
        const bool quoted =
            (peek() == '"' || peek() == '\'') && (word.empty() || is_one_of(word, "L u U u8"));
        if ((raw && scan_raw_string()) || (quoted && scan_quoted())) {
            if (peek() == '_') skip_word();
            return Token::Kind::literal;
        }
        if (!word.empty()) return Token::Kind::identifier;
        std::size_t size = 3;
        constexpr std::string_view operators =
            "<<= >>= ... ->* <=> :: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ## .* /*";
        for (; size > 1; --size) {
            const std::string_view candidate = std::string_view(text_).substr(at_, size);
            if (candidate.size() == size && candidate.find(' ') == std::string_view::npos &&
                is_one_of(candidate, operators))
                break;
        }
        at_ += size;
        return Token::Kind::punctuation;
    }

    void skip_word() {
        while (is_word_character(peek())) ++at_;
    }

    Token::Kind scan_number() {
        for (++at_;; ++at_) {
            const bool signed_exponent =
                (peek() == '+' || peek() == '-') &&
                std::string_view("eEpP").find(text_[at_ - 1]) != std::string_view::npos;
            const bool separator = peek() == '\'' && is_word_character(peek(1));
            if (!is_word_character(peek()) && peek() != '.' && !signed_exponent && !separator)
                return Token::Kind::number;
        }
    }

    /// False for a lone quote, as in the prose of an `#if 0` block.
    bool scan_quoted() {
        for (std::size_t i = at_ + 1; i < text_.size() && text_[i] != '\n'; ++i) {
            if (text_[i] == '\\') {
                ++i;
            } else if (text_[i] == peek()) {
                at_ = i + 1;
                return true;
            }
        }
        return false;
    }

    bool scan_raw_string() {
        const std::size_t open = text_.find('(', at_);
        if (open == std::string::npos) return false;
        const std::string ending = ")" + text_.substr(at_ + 1, open - at_ - 1) + "\"";
        const std::size_t close = text_.find(ending, open);
        if (close == std::string::npos) return false;
        at_ = close + ending.size();
        return true;
    }

    std::string text_;
    std::vector<std::size_t> line_starts_{0};
    std::size_t file_;
    std::size_t at_ = 0;
};

bool opens_group(const Token& token) { return token == "(" || token == "[" || token == "{"; }
bool closes_group(const Token& token) { return token == ")" || token == "]" || token == "}"; }

}  // namespace

Tokens tokenize(std::string_view text, std::size_t file) { return SourceLexer(text, file).run(); }

Tokens tokens_at(std::string_view text, const Token& place) {
    Tokens tokens = tokenize(text, place.file);
    for (auto& token : tokens) {
        token.line = place.line;
        token.column = place.column;
        token.starts_line = false;
        token.generated = true;
    }
    return tokens;
}

std::string spelling_of(TokenSpan tokens) {
    std::string text;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const bool would_join =
            i > 0 && is_word_character(text.back()) && is_word_character(tokens[i].text[0]);
        text += i > 0 && (tokens[i].spaced || would_join) ? " " + tokens[i].text : tokens[i].text;
    }
    return text;
}

const Token& token_at(TokenSpan tokens, std::size_t index) {
    static const Token none;
    return index < tokens.size() ? tokens[index] : none;
}

std::size_t after_group(TokenSpan tokens, std::size_t open) {
    int depth = 0;
    for (std::size_t i = open; i < tokens.size(); ++i) {
        if (opens_group(tokens[i])) ++depth;
        if (closes_group(tokens[i]) && --depth == 0) return i + 1;
    }
    return tokens.size();
}

std::size_t after_angles(TokenSpan tokens, std::size_t open) {
    int depth = 1;
    for (std::size_t i = open + 1; i < tokens.size() && !closes_group(tokens[i]) && tokens[i] != ";"; ++i) {
        if (tokens[i] == "<" && tokens[i - 1].is_identifier()) ++depth;
        if (tokens[i] == ">" || tokens[i] == ">>") depth -= static_cast<int>(tokens[i].text.size());
        if (depth <= 0) return i + 1;
        if (opens_group(tokens[i])) i = after_group(tokens, i) - 1;
    }
    return open + 1;
}

std::vector<TokenSpan> split_list(TokenSpan tokens) {
    std::vector<TokenSpan> parts;
    std::size_t start = 0;
    for (std::size_t i = 0; i < tokens.size();) {
        if (tokens[i] == ",") {
            parts.push_back(tokens.subspan(start, i - start));
            start = i + 1;
        }
        i = opens_group(tokens[i]) ? after_group(tokens, i)
            : tokens[i] == "<"     ? after_angles(tokens, i)
                                   : i + 1;
    }
    if (start < tokens.size()) parts.push_back(tokens.subspan(start));
    return parts;
}

bool mentions(TokenSpan tokens, std::string_view words) {
    return std::any_of(tokens.begin(), tokens.end(),
                       [&](const Token& token) { return is_one_of(token.text, words); });
}

}  // namespace flagsweep

#include "ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "ptx/parser.hpp"

namespace flagsweep::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

std::optional<Operand> read_digits(std::string_view digits, int base, Operand::Kind kind) {
    Operand literal{.kind = kind};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), literal.bits, base);
    if (error != std::errc() || end != digits.end()) return std::nullopt;
    return literal;
}

std::optional<Operand> read_literal(std::string_view text) {
    if (text.ends_with('U') || text.ends_with('u')) text.remove_suffix(1);
    if (text.size() > 2 && text[0] == '0') {
        switch (text[1] | 0x20) {
            case 'x': return read_digits(text.substr(2), 16, Operand::Kind::integer);
            case 'b': return read_digits(text.substr(2), 2, Operand::Kind::integer);
            case 'f': return read_digits(text.substr(2), 16, Operand::Kind::f32);
            case 'd': return read_digits(text.substr(2), 16, Operand::Kind::f64);
            default: break;
        }
    }
    if (text.find_first_of(".eE") == std::string_view::npos)
        return read_digits(text, text[0] == '0' ? 8 : 10, Operand::Kind::integer);
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return Operand{.kind = Operand::Kind::f64, .bits = std::bit_cast<std::uint64_t>(value)};
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) { take(); }

char Lexer::ahead(std::size_t distance) const {
    return position_ + distance < text_.size() ? text_[position_ + distance] : '\0';
}

void Lexer::skip_blanks() {
    while (position_ < text_.size()) {
        std::size_t end = position_ + 1;
        if (ahead() == '/' && ahead(1) == '/')
            end = std::min(text_.find('\n', position_), text_.size());
        else if (ahead() == '/' && ahead(1) == '*')
            end = std::min(text_.find("*/", position_ + 2), text_.size() - 2) + 2;
        else if (static_cast<unsigned char>(ahead()) > ' ')
            return;
        for (; position_ < end; ++position_) line_ += text_[position_] == '\n' ? 1 : 0;
    }
}

void Lexer::skip_word() {
    while (is_word_character(ahead()) || (ahead() == ':' && ahead(1) == ':'))
        position_ += ahead() == ':' ? 2 : 1;
}

void Lexer::skip_number() {
    while (is_digit(ahead()) || ahead() == '.') ++position_;
    if ((ahead() == 'e' || ahead() == 'E') && (ahead(1) == '-' || ahead(1) == '+')) position_ += 2;
    skip_word();
}

void Lexer::skip_string() {
    for (; ahead() != '"'; position_ += ahead() == '\\' ? 2 : 1)
        if (position_ >= text_.size()) fail("a string is not closed");
    ++position_;
}

Token Lexer::take() {
    const Token taken = current_;
    skip_blanks();
    const std::size_t start = position_;
    current_ = {Token::Kind::end, {}, line_};
    if (start == text_.size()) return taken;
    const char first = text_[position_++];
    if (is_digit(first)) {
        current_.kind = Token::Kind::number;
        skip_number();
    } else if (is_word_character(first) || first == '%' || first == '.') {
        current_.kind = first == '.' ? Token::Kind::dotted : Token::Kind::word;
        skip_word();
    } else if (first == '"') {
        current_.kind = Token::Kind::string;
        skip_string();
    } else {
        current_.kind = Token::Kind::punctuation;
    }
    current_.text = text_.substr(start, position_ - start);
    return taken;
}

bool Lexer::accept(std::string_view text) {
    if (!at(text)) return false;
    take();
    return true;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

std::string_view Lexer::word() {
    if (!at(Token::Kind::word)) fail_expecting("a name");
    return take().text;
}

std::string Lexer::quoted() {
    if (!at(Token::Kind::string)) fail_expecting("a string");
    const std::string_view text = take().text;
    std::string value;
    for (std::size_t index = 1; index + 1 < text.size(); ++index) {
        unsigned byte = static_cast<unsigned char>(text[index]);
        if (byte == '\\') {
            // Bytes outside ASCII are written as three octal digits.
            const std::string_view digits = text.substr(++index, 3);
            byte = static_cast<unsigned char>(digits[0]);
            const char* end = std::from_chars(digits.begin(), digits.end(), byte, 8).ptr;
            if (end != digits.begin()) index += end - digits.begin() - 1;
        }
        value += static_cast<char>(byte);
    }
    return value;
}

Operand Lexer::number() {
    const bool negative = accept("-");
    auto literal = at(Token::Kind::number) ? read_literal(current_.text) : std::nullopt;
    if (!literal) fail_expecting("a number");
    take();
    if (negative && literal->kind == Operand::Kind::integer)
        literal->bits = 0 - literal->bits;
    else if (negative)
        literal->bits ^= std::uint64_t{1} << (literal->kind == Operand::Kind::f32 ? 31 : 63);
    return *literal;
}

std::uint64_t Lexer::integer() {
    const Operand literal = number();
    if (literal.kind != Operand::Kind::integer) fail("expected an integer, found a float");
    return literal.bits;
}

void Lexer::skip_past(std::string_view text) {
    while (!at(text) && !at(Token::Kind::end)) take();
    expect(text);
}

void Lexer::fail(std::string_view cause) const {
    throw ParseError(fmt::format("PTX line {}: {}", current_.line, cause));
}

void Lexer::fail_expecting(std::string_view wanted) const {
    fail(fmt::format("expected {}, found {}", wanted,
                     at(Token::Kind::end) ? "the end" : fmt::format("'{}'", current_.text)));
}

}  // namespace flagsweep::ptx

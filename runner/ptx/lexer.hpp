#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/module.hpp"

namespace flagsweep::ptx {

struct Token {
    /// A dot always starts a token, so `ld.global` is a word and then a dotted word.
    enum class Kind : std::uint8_t { word, dotted, number, string, punctuation, end };

    Kind kind = Kind::end;
    std::string_view text;
    int line = 1;
};

/// PTX text with one token of lookahead. Whatever is not as expected throws ParseError.
class Lexer {
public:
    explicit Lexer(std::string_view text);

    const Token& peek() const { return current_; }
    bool at(Token::Kind kind) const { return current_.kind == kind; }
    bool at(std::string_view text) const { return current_.text == text; }

    Token take();
    bool accept(std::string_view text);
    void expect(std::string_view text);
    std::string_view word();
    std::string quoted();
    /// A literal with its sign.
    Operand number();
    std::uint64_t integer();
    void skip_past(std::string_view text);

    [[noreturn]] void fail(std::string_view cause) const;
    [[noreturn]] void fail_expecting(std::string_view wanted) const;

private:
    char ahead(std::size_t distance = 0) const;
    void skip_blanks();
    void skip_word();
    void skip_number();
    void skip_string();

    std::string_view text_;
    std::size_t position_ = 0;
    int line_ = 1;
    Token current_;
};

}  // namespace flagsweep::ptx

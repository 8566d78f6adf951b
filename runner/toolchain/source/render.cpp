#include "toolchain/source/render.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagsweep {

std::string render(const Unit& unit, TokenSpan tokens) {
    std::string text;
    std::size_t file = unit.files.size();
    int line = 0;
    std::size_t line_start = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const Token& token = tokens[i];
        const Token& previous = token_at(tokens, i - 1);
        const bool needs_own_line =
            token.kind == Token::Kind::directive || previous.kind == Token::Kind::directive;
        if (token.file != file || token.line < line + (needs_own_line ? 1 : 0)) {
            const std::string path =
                replace_all(replace_all(unit.files[token.file], "\\", "\\\\"), "\"", "\\\"");
            text += fmt::format("\n#line {} \"{}\"\n", token.line, path);
            line_start = text.size();
        } else if (token.line > line) {
            text.append(token.line - line, '\n');
            line_start = text.size();
        }
        const int gap = token.column - 1 - static_cast<int>(text.size() - line_start);
        const bool touches = gap == 0 && !token.spaced && !token.generated && !previous.generated;
        text.append(std::max(gap, touches || text.size() == line_start ? 0 : 1), ' ');
        text += token.text;
        file = token.file;
        line = token.line + static_cast<int>(std::count(token.text.begin(), token.text.end(), '\n'));
    }
    return text + "\n";
}

}  // namespace flagsweep

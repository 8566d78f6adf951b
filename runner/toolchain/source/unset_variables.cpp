#include "toolchain/source/unset_variables.hpp"

#include <algorithm>

#include "toolchain/source/tokens.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

enum class Mention : std::uint8_t { use, unset_local, other_declaration };

std::size_t after_subscripts(TokenSpan tokens, std::size_t at) {
    while (token_at(tokens, at) == "[") at = after_group(tokens, at);
    return at;
}

/// Whether the statement starts with a type and a name, as `float a` and `const T* p` do.
bool is_declaration(TokenSpan tokens, std::size_t start) {
    if (!tokens[start].is_identifier() || is_one_of(tokens[start].text, "return else do")) return false;
    std::size_t at = start + 1;
    while (token_at(tokens, at) == "::") at += 2;
    if (token_at(tokens, at) == "<") at = after_angles(tokens, at);
    while (token_at(tokens, at) == "*") ++at;
    return token_at(tokens, at).is_identifier();
}

Mention mention_at(TokenSpan tokens, std::size_t at) {
    const Token& before = token_at(tokens, at - 1);
    if (!before.is_identifier() && !is_one_of(before.text, ", * > &")) return Mention::use;
    int depth = 0;
    std::size_t start = at;
    for (; start > 0 && depth >= 0 && !is_one_of(tokens[start - 1].text, "; { }"); --start)
        depth += is_one_of(tokens[start - 1].text, ") ]")   ? 1
                 : is_one_of(tokens[start - 1].text, "( [") ? -1
                                                            : 0;
    if (depth < 0) return before.is_identifier() ? Mention::other_declaration : Mention::use;
    const TokenSpan lead = tokens.subspan(start, at - start);
    // After `=`, only a comma starts another declarator.
    if (!is_declaration(tokens, start) || (before != "," && mentions(lead, "="))) return Mention::use;
    const bool has_no_value = is_one_of(token_at(tokens, after_subscripts(tokens, at + 1)).text, "; ,");
    return has_no_value && !mentions(lead, "__shared__ __device__ __constant__ static extern")
               ? Mention::unset_local
               : Mention::other_declaration;
}

bool is_declared_unset(TokenSpan tokens, std::size_t use) {
    for (std::size_t at = use; at-- > 0;) {
        if (tokens[at].text != tokens[use].text) continue;
        if (const Mention mention = mention_at(tokens, at); mention != Mention::use)
            return mention == Mention::unset_local;
    }
    return false;
}

}  // namespace

std::vector<std::string> variables_declared_unset(std::string_view text, int line) {
    const Tokens tokens = tokenize(text);
    std::vector<std::string> names;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        const bool is_read = token.line == line && token.is_identifier() &&
                             !is_one_of(token_at(tokens, at - 1).text, ". ->") &&
                             token_at(tokens, after_subscripts(tokens, at + 1)) != "=";
        if (is_read && std::ranges::count(names, token.text) == 0 && is_declared_unset(tokens, at))
            names.push_back(token.text);
    }
    return names;
}

}  // namespace flagsweep

#include "toolchain/call_finder.hpp"

#include "toolchain/words.hpp"

namespace flagsweep {

CallFinder::CallFinder(TokenSpan tokens, IsWanted is_wanted) : tokens_(tokens), is_wanted_(is_wanted) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (!names_function(at) || !is_declaration(at)) continue;
        declared_.insert(tokens[at].text);
        if (mentions(TokenRange{at, after_group(tokens, at + 1)}.in(tokens), "float"))
            hidden_.insert(tokens[at].text);
    }
}

bool CallFinder::is_call(std::size_t at) const {
    if (!names_function(at) || is_declaration(at)) return false;
    const std::size_t qualifier = qualifier_length(at);
    return !is_one_of(token_at(tokens_, at - qualifier - 1).text, ". -> ::") &&
           (qualifier > 0 || !hidden_.contains(tokens_[at].text));
}

std::size_t CallFinder::qualifier_length(std::size_t at) const {
    std::size_t start = at;
    for (const char* scope : {"std", "cuda"})
        if (token_at(tokens_, start - 1) == "::" && token_at(tokens_, start - 2) == scope) start -= 2;
    const Token& outer = token_at(tokens_, start - 2);
    const bool names_scope = outer.is_identifier() && !is_one_of(outer.text, "return else");
    if (token_at(tokens_, start - 1) == "::" && !names_scope) --start;
    return at - start;
}

bool CallFinder::names_function(std::size_t at) const {
    return token_at(tokens_, at + 1) == "(" && is_wanted_(tokens_[at].text);
}

bool CallFinder::is_declaration(std::size_t at) const {
    const Token& before = token_at(tokens_, at - 1);
    return (before.is_identifier() && !is_one_of(before.text, "return else do")) ||
           is_one_of(token_at(tokens_, after_group(tokens_, at + 1)).text, "{ const noexcept");
}

}  // namespace flagsweep

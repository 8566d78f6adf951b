#include "toolchain/source/macros.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace flagsweep {
namespace {

Token stringified(const Tokens& argument) {
    Tokens escaped = argument;
    for (auto& token : escaped)
        if (token.kind == Token::Kind::literal)
            token.text = replace_all(replace_all(token.text, "\\", "\\\\"), "\"", "\\\"");
    return {.kind = Token::Kind::literal, .text = "\"" + spelling_of(escaped) + "\""};
}

/// Joins the last of `left` and the first of `right`, and appends the rest.
void paste_onto(Tokens& left, const Tokens& right) {
    Tokens joined = tokenize(left.back().text + right.front().text);
    if (!joined.empty()) joined.front().spaced = left.back().spaced;
    left.pop_back();
    left.insert(left.end(), joined.begin(), joined.end());
    left.insert(left.end(), right.begin() + 1, right.end());
}

}  // namespace

/// Each token carries the macros that made it, which ends recursion (Prosser's algorithm).
class Macros::Expansion {
public:
    Expansion(const Macros& macros, TokenSpan tokens, NameSet& used, const Reader& more, int depth = 0)
        : macros_(macros), pending_(tokens.begin(), tokens.end()), used_(used), more_(more), depth_(depth) {}

    Tokens run() {
        constexpr std::size_t most_tokens = 5'000'000;
        Tokens result;
        while (!pending_.empty()) {
            Token token = *next(false);
            if (result.size() + pending_.size() > most_tokens)
                throw PreprocessingError{token, "a macro's expansion is too large"};
            if (token == "__LINE__") token = tokens_at(std::to_string(token.line), token).front();
            if (!replace(token)) result.push_back(std::move(token));
        }
        return result;
    }

private:
    using Arguments = std::vector<Tokens>;

    std::optional<Token> next(bool only_parenthesis) {
        if (pending_.empty()) return more_ ? more_(only_parenthesis) : std::nullopt;
        if (only_parenthesis && pending_.front() != "(") return std::nullopt;
        Token token = std::move(pending_.front());
        pending_.pop_front();
        return token;
    }

    Tokens expanded(const Tokens& argument) {
        if (depth_ == deepest_source_nesting && !argument.empty())
            throw PreprocessingError{argument.front(), fmt::format("macro calls are nested more than {} deep",
                                                                   deepest_source_nesting)};
        return Expansion(macros_, argument, used_, {}, depth_ + 1).run();
    }

    bool replace(const Token& name) {
        const auto found = name.is_identifier() ? macros_.table_.find(name.text) : macros_.table_.end();
        if (found == macros_.table_.end()) return false;
        const Macro macro = found->second;  // a directive among the arguments may undefine it
        std::vector<int> hidden = name.hidden;
        if (std::count(hidden.begin(), hidden.end(), macro.id) > 0) return false;
        Arguments arguments;
        if (macro.takes_arguments) {
            if (!next(true)) return false;
            const Token close = read_arguments(macro, name, arguments);
            std::erase_if(hidden, [&](int id) {
                return std::count(close.hidden.begin(), close.hidden.end(), id) == 0;
            });
        }
        hidden.push_back(macro.id);
        used_.insert(name.text);

        Tokens replacement = substitute(macro, macro.body, arguments);
        for (auto& token : replacement) {
            token.hidden.insert(token.hidden.end(), hidden.begin(), hidden.end());
            token.file = name.file;
            token.line = name.line;
            token.column = name.column;
            token.generated = true;
        }
        if (!replacement.empty()) replacement.front().spaced = name.spaced;
        pending_.insert(pending_.begin(), replacement.begin(), replacement.end());
        return true;
    }

    /// Returns the closing parenthesis.
    Token read_arguments(const Macro& macro, const Token& name, Arguments& arguments) {
        arguments.emplace_back();
        for (int depth = 0;;) {
            auto token = next(false);
            if (!token)
                throw PreprocessingError{name,
                                         fmt::format("the call of macro '{}' is not closed", name.text)};
            if (*token == "(") ++depth;
            if (*token == ")" && depth-- == 0) {
                check_count(macro, name, arguments);
                return *token;
            }
            const bool in_variadic_part = macro.variadic && arguments.size() == macro.parameters.size();
            if (*token == "," && depth == 0 && !in_variadic_part)
                arguments.emplace_back();
            else
                arguments.back().push_back(std::move(*token));
        }
    }

    static void check_count(const Macro& macro, const Token& name, Arguments& arguments) {
        if (macro.parameters.empty() && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
        if (macro.variadic && arguments.size() + 1 == macro.parameters.size()) arguments.emplace_back();
        if (arguments.size() != macro.parameters.size())
            throw PreprocessingError{
                name, fmt::format("macro '{}' takes {}, got {}", name.text,
                                  count_of(macro.parameters.size(), "argument"), arguments.size())};
    }

    static const Tokens* argument_for(const Macro& macro, const Token& token, const Arguments& arguments) {
        const auto found = std::find(macro.parameters.begin(), macro.parameters.end(), token.text);
        return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
    }

    /// What the body's element at `i` stands for. Leaves `i` on its last token.
    Tokens operand(const Macro& macro, TokenSpan body, std::size_t& i, const Arguments& arguments) {
        if (const Tokens* quoted =
                body[i] == "#" ? argument_for(macro, token_at(body, i + 1), arguments) : nullptr) {
            ++i;
            return {stringified(*quoted)};
        }
        if (macro.variadic && body[i] == "__VA_OPT__" && token_at(body, i + 1) == "(" &&
            i + 2 < body.size()) {
            const std::size_t start = i + 2;
            i = after_group(body, i + 1) - 1;
            if (mentions(body.subspan(start, i - start), "__VA_OPT__"))
                throw PreprocessingError{body[start], "__VA_OPT__ cannot be nested"};
            if (expanded(arguments.back()).empty()) return {};
            return substitute(macro, body.subspan(start, i - start), arguments);
        }
        const Tokens* argument = argument_for(macro, body[i], arguments);
        if (argument == nullptr) return {body[i]};
        const bool pasted = token_at(body, i - 1) == "##" || token_at(body, i + 1) == "##";
        Tokens tokens = pasted ? *argument : expanded(*argument);
        if (!tokens.empty()) tokens.front().spaced = body[i].spaced;
        return tokens;
    }

    Tokens substitute(const Macro& macro, TokenSpan body, const Arguments& arguments) {
        Tokens result;
        bool left_is_empty = true;
        for (std::size_t i = 0; i < body.size(); ++i) {
            const bool pastes = body[i] == "##" && i + 1 < body.size();
            if (pastes) ++i;
            // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before no arguments.
            const bool after_comma = pastes && macro.variadic && token_at(body, i - 2) == "," &&
                                     body[i] == macro.parameters.back() && !result.empty();
            const Tokens right = operand(macro, body, i, arguments);
            if (after_comma && right.empty()) result.pop_back();
            if (pastes && !after_comma && !left_is_empty && !right.empty() && !result.empty())
                paste_onto(result, right);
            else
                result.insert(result.end(), right.begin(), right.end());
            left_is_empty = right.empty() && (!pastes || left_is_empty);
        }
        return result;
    }

    const Macros& macros_;
    std::deque<Token> pending_;
    NameSet& used_;
    const Reader& more_;
    int depth_;
};

void Macros::define(TokenSpan definition) {
    Macro macro{.id = next_id_++};
    std::size_t body = 1;
    if (token_at(definition, 1) == "(" && !definition[1].spaced) {
        macro.takes_arguments = true;
        body = after_group(definition, 1);
        for (std::size_t i = 2; i + 1 < body; ++i) {
            if (definition[i].is_identifier()) macro.parameters.push_back(definition[i].text);
            if (definition[i] != "...") continue;
            macro.variadic = true;
            if (!definition[i - 1].is_identifier()) macro.parameters.emplace_back("__VA_ARGS__");
        }
    }
    macro.body.assign(definition.begin() + static_cast<std::ptrdiff_t>(body), definition.end());
    table_[definition.front().text] = std::move(macro);
}

void Macros::push(const std::string& name) {
    pushed_[name].push_back(is_defined(name) ? std::optional(table_.at(name)) : std::nullopt);
}

void Macros::pop(const std::string& name) {
    auto& stack = pushed_[name];
    if (stack.empty()) return;
    undefine(name);
    if (const auto& saved = stack.back()) table_[name] = *saved;
    stack.pop_back();
}

Tokens Macros::expand(TokenSpan tokens, NameSet& used, const Reader& more) const {
    return Expansion(*this, tokens, used, more).run();
}

}  // namespace flagsweep

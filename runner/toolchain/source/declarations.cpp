#include "toolchain/source/declarations.hpp"

#include <algorithm>

namespace flagsweep {
namespace {

constexpr std::string_view type_keywords =
    "void bool char short int long float double signed unsigned auto const volatile struct class union enum "
    "typename __restrict__ __restrict restrict __grid_constant__";
constexpr std::string_view other_keywords =
    "static extern inline constexpr consteval constinit typedef using namespace friend virtual explicit "
    "mutable "
    "template concept thread_local register final override noexcept try public private protected __host__ "
    "__device__ "
    "__global__ __constant__ __shared__ __managed__ __forceinline__ __noinline__ __inline__ __inline";
/// Words whose parentheses are no parameter list.
constexpr std::string_view attribute_words =
    "__attribute__ __declspec __launch_bounds__ __maxnreg__ __cluster_dims__ __align__ __builtin_align__ "
    "alignas "
    "decltype __typeof__ typeof noexcept throw requires explicit asm __asm__";

bool is_keyword(std::string_view word) {
    return is_one_of(word, type_keywords) || is_one_of(word, other_keywords);
}

std::vector<Declaration> members_in(TokenSpan tokens, TokenRange body, int depth);

/// Reads the one declaration that starts at `begin`.
class DeclarationReader {
public:
    /// `depth` counts the classes around it.
    DeclarationReader(TokenSpan tokens, std::size_t begin, int depth)
        : tokens_(tokens), at_(begin), depth_(depth) {
        result_.range.begin = result_.after_template = begin;
    }

    Declaration read() {
        while (!done_ && at_ < tokens_.size() && peek() != "}") step();
        result_.range.end = std::max(at_, result_.range.begin + 1);
        result_.kind = kind();
        return std::move(result_);
    }

private:
    const Token& peek(std::size_t ahead = 0) const { return token_at(tokens_, at_ + ahead); }
    const Token& previous() const { return token_at(tokens_, at_ - 1); }
    bool names_class() const { return result_.has("struct") || result_.has("class") || result_.has("union"); }
    bool names_type() const { return names_class() || result_.has("enum"); }

    TokenRange skip_to(std::size_t after) {
        const TokenRange inside{at_ + 1, after - 1};
        at_ = after;
        return inside;
    }

    void step() {
        const Token& token = peek();
        if (token == ";") {
            end_declarator();
            done_ = true;
            ++at_;
        } else if (token == "{") {
            braces();
        } else if (token == "(") {
            parentheses();
        } else if (token == "[") {
            skip_to(after_group(tokens_, at_));
        } else if (token == "<" && previous().is_identifier()) {
            const TokenRange arguments = skip_to(after_angles(tokens_, at_));
            if (!in_tail_) arguments_ = arguments;
        } else if (token.is_identifier()) {
            word();
        } else {
            punctuation();
        }
    }

    void word() {
        const Token& token = peek();
        if (token == "template" && peek(1) == "<" && !in_tail_) {
            ++at_;
            result_.template_parameters = skip_to(after_angles(tokens_, at_));
            result_.after_template = at_;
            return;
        }
        ++at_;
        if (is_one_of(token.text, attribute_words) && peek() == "(") {
            skip_to(after_group(tokens_, at_));
            return;
        }
        if (in_tail_) return;
        // An annotation that a missing header would have defined.
        if (looks_like_macro(token.text) && token.text.find("DEVICE") != std::string::npos &&
            peek().is_identifier())
            result_.specifiers.emplace("__device__");
        if (is_keyword(token.text)) {
            result_.specifiers.insert(token.text);
            return;
        }
        const Token& before = token_at(tokens_, at_ - 2);
        const bool qualified = before == "::" || (before == "~" && token_at(tokens_, at_ - 3) == "::");
        result_.qualifier = qualified ? name_ : "";
        if (!qualified && !looks_like_macro(token.text) && !token.text.starts_with('_')) ++plain_words_;
        malformed_ |= plain_words_ > 3 || token == "this";
        name_ = token.text;
        arguments_ = {};
        if (token == "operator") skip_operator_name();
    }

    void skip_operator_name() {
        if (peek() == "(" && peek(1) == ")") at_ += 2;
        while (at_ < tokens_.size() && peek() != "(" && peek() != ";") ++at_;
    }

    void punctuation() {
        const Token& token = peek();
        if (token == "," && !is_function_ && !in_bases_) {
            end_declarator();
            in_tail_ = false;
        } else if (token == "=" || token == ":") {
            end_declarator();
            in_bases_ = token == ":" && (is_function_ || names_type());
            in_tail_ = true;
            if (is_function_ && token == "=")
                result_.specifiers.insert(peek(1).text);  // default, delete or 0
        } else if (!in_tail_ && !is_one_of(token.text, ":: * & && ~ ... \"C\" \"C++\"")) {
            malformed_ = true;
        }
        ++at_;
    }

    void end_declarator() {
        if (!name_.empty()) {
            if (result_.names.empty()) result_.template_arguments = arguments_;
            result_.names.push_back(name_);
        }
        name_.clear();
        plain_words_ = 0;
    }

    void parentheses() {
        const bool is_bare_call = at_ == result_.range.begin + 1;
        std::size_t mark = at_ + 1;  // past the `Class::` of a pointer to a member
        while (token_at(tokens_, mark).is_identifier() || token_at(tokens_, mark) == "::" ||
               token_at(tokens_, mark) == "<")
            mark = tokens_[mark] == "<" ? after_angles(tokens_, mark) : mark + 1;
        const bool points =
            is_one_of(token_at(tokens_, mark).text, "* &") && (mark == at_ + 1 || tokens_[mark - 1] == "::");
        const bool holds_values =
            peek(1).kind == Token::Kind::number || peek(1).kind == Token::Kind::literal || peek(1) == "-";
        const TokenRange inside = skip_to(after_group(tokens_, at_));
        if (in_tail_) return;
        if (points) name_ = parameter_name(TokenRange{mark, inside.end}.in(tokens_));
        if (!points && result_.has("typedef") && is_one_of(peek().text, "( [") && !inside.empty())
            name_ = tokens_[inside.end - 1].text;  // typedef float (Function)(int)
        is_function_ =
            !points && !name_.empty() && (!holds_values || is_bare_call) && !result_.has("typedef");
        result_.parameters = inside;
        end_declarator();
        in_tail_ = true;
        // The call of a macro from a header that was left out, which needs no semicolon.
        done_ = is_bare_call && depth_ == 0 && peek().is_identifier() && peek().line != previous().line;
    }

    void braces() {
        const bool initialises_member = in_bases_ && (previous().is_identifier() || previous() == ">");
        const bool opens_type =
            !is_function_ && names_type() && result_.body.end == 0 && (!in_tail_ || in_bases_);
        const TokenRange inside = skip_to(after_group(tokens_, at_));
        if (is_function_ && !initialises_member) {
            result_.body = inside;
            done_ = true;
        } else if (opens_type) {
            end_declarator();
            result_.body = inside;
            in_tail_ = in_bases_ = false;
            if (result_.has("enum"))
                add_enumerators(inside);
            else if (depth_ < deepest_source_nesting)  // a deeper class is kept whole
                result_.members = members_in(tokens_, inside, depth_ + 1);
        }
    }

    void add_enumerators(TokenRange body) {
        if (names_class()) return;
        for (std::size_t i = body.begin; i < body.end; ++i)
            if (i == body.begin || tokens_[i - 1] == ",") result_.names.push_back(tokens_[i].text);
    }

    Declaration::Kind kind() const {
        using Kind = Declaration::Kind;
        if (result_.name() == "static_assert") return Kind::assertion;
        if (result_.has("using") && result_.has("namespace")) return Kind::using_namespace;
        if (result_.has("using") || result_.has("namespace")) return Kind::alias;
        if (is_function_) return is_initialised_constant() ? Kind::variable : Kind::function;
        if (malformed_ || !done_) return Kind::malformed;
        const bool declares_only_type = names_type() && result_.range.end - result_.after_template == 3;
        if (result_.body.end != 0 || declares_only_type) return Kind::type;
        return result_.has("typedef") ? Kind::alias : Kind::variable;
    }

    /// `constexpr int n(size);` has the shape of a function's declaration.
    bool is_initialised_constant() const {
        const TokenSpan inside = result_.parameters.in(tokens_);
        const bool is_constant = result_.has("const") || result_.has("constexpr");
        const bool has_parameter =
            mentions(inside, type_keywords) || (inside.size() > 1 && inside[1].is_identifier());
        return depth_ == 0 && is_constant && result_.body.end == 0 && !inside.empty() && !has_parameter &&
               !result_.has("__device__");
    }

    TokenSpan tokens_;
    std::size_t at_;
    int depth_;
    Declaration result_;
    std::string name_;      // the last name seen in the current declarator
    TokenRange arguments_;  // the template arguments after that name
    int plain_words_ = 0;
    bool is_function_ = false;
    bool in_tail_ = false;   // past the declarator's name
    bool in_bases_ = false;  // in a list of bases or of member initialisers
    bool malformed_ = false;
    bool done_ = false;
};

std::vector<Declaration> members_in(TokenSpan tokens, TokenRange body, int depth) {
    std::vector<Declaration> members;
    for (std::size_t at = body.begin; at < body.end;) {
        if (is_one_of(tokens[at].text, "public private protected : ;")) {
            ++at;
            continue;
        }
        members.push_back(DeclarationReader(tokens.first(body.end), at, depth).read());
        at = members.back().range.end;
    }
    return members;
}

/// If a namespace or an `extern "C"` block opens at `at`, the index of its brace.
std::optional<std::size_t> scope_brace(TokenSpan tokens, std::size_t at) {
    if (tokens[at] == "extern" && token_at(tokens, at + 1).kind == Token::Kind::literal &&
        token_at(tokens, at + 2) == "{")
        return at + 2;
    if (tokens[at] == "inline") ++at;
    if (token_at(tokens, at) != "namespace") return std::nullopt;
    while (at < tokens.size() && !is_one_of(tokens[at].text, "{ = ;")) ++at;
    return token_at(tokens, at) == "{" ? std::optional(at) : std::nullopt;
}

}  // namespace

Outline outline_of(TokenSpan tokens) {
    Outline outline;
    std::vector<std::string> scopes{""};
    for (std::size_t at = 0; at < tokens.size();) {
        if (tokens[at] == ";" || tokens[at] == "}") {
            if (tokens[at++] == "}" && scopes.size() > 1) scopes.pop_back();
        } else if (const auto brace = scope_brace(tokens, at)) {
            scopes.push_back(scopes.back());
            const bool is_inline = tokens[at] == "inline";
            for (; at < *brace && tokens[at] != "__attribute__"; ++at) {
                if (!tokens[at].is_identifier() || is_keyword(tokens[at].text)) continue;
                outline.namespaces.insert(tokens[at].text);
                if (!is_inline) scopes.back() += tokens[at].text + "::";
            }
            at = *brace + 1;
        } else {
            outline.declarations.push_back(DeclarationReader(tokens, at, 0).read());
            outline.declarations.back().scope = scopes.back();
            at = outline.declarations.back().range.end;
        }
    }
    return outline;
}

std::string parameter_name(TokenSpan parameter) {
    std::string name;
    bool has_type = token_at(parameter, 0) == "*" || token_at(parameter, 0) == "&";
    for (std::size_t i = 0; i < parameter.size() && !is_one_of(parameter[i].text, "= [ )"); ++i) {
        const Token& token = parameter[i];
        if (token == "<") i = after_angles(parameter, i) - 1;
        if (!token.is_identifier() || is_one_of(token.text, "const volatile struct enum __grid_constant__"))
            continue;
        const bool in_type = token_at(parameter, i - 1) == "::" || token_at(parameter, i + 1) == "::";
        if (has_type && !in_type && !is_keyword(token.text)) name = token.text;
        has_type = true;
    }
    return name;
}

}  // namespace flagsweep

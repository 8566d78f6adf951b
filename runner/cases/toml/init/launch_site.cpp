#include "cases/toml/init/launch_site.hpp"

#include <algorithm>

#include "expr/expression.hpp"
#include "model/element_type.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr int deepest_definition = 8;

/// Evaluates C expressions as they stand at one place in a file.
class Constants {
public:
    Constants(TokenSpan tokens, std::size_t place) : before_(tokens.first(place)) {}

    std::string number(TokenSpan code, int depth = 0) const {
        std::string text;
        for (std::size_t at = 0; at < code.size(); ++at) {
            std::string word = code[at].text;
            if (word == "sizeof") {
                const std::size_t end = after_group(code, at + 1);
                const auto type = end > at + 2
                                      ? parse_value_type(spelling_of(code.subspan(at + 2, end - at - 3)))
                                      : std::nullopt;
                word = type ? std::to_string(type->bytes()) : "";
                at = end - 1;
            } else if (code[at].is_identifier() && token_at(code, at + 1) == ".") {
                const std::vector<std::string> sizes = dimensions(code.subspan(at, 1), depth + 1);
                const std::size_t axis = std::string_view("xyz").find(token_at(code, at += 2).text);
                word = sizes.empty() || axis > 2 ? "" : axis < sizes.size() ? sizes[axis] : "1";
            } else if (code[at].is_identifier()) {
                word = is_one_of(word, "true false") ? std::to_string(int{word == "true"})
                       : depth < deepest_definition  ? number(definition_of(word), depth + 1)
                                                     : "";
            } else if (code[at].kind == Token::Kind::number) {
                word.erase(word.find_last_not_of("uUlL") + 1);
            }
            if (word.empty()) return "";
            text += code[at].kind == Token::Kind::punctuation ? word : '(' + word + ')';
        }
        // Whole numbers divide as in C.
        if (text.find_first_of(".e") == std::string::npos) text = replace_all(text, "/", "//");
        try {
            return to_string(Expression::parse(text, {}).evaluate({}));
        } catch (const InputError&) {
            return "";
        }
    }

    std::vector<std::string> dimensions(TokenSpan code, int depth = 0) const {
        if (depth >= deepest_definition) return {};
        if (code.size() == 1 && code[0].is_identifier())
            return dimensions(definition_of(code[0].text), depth + 1);
        if (!code.empty() && code[0] == "dim3") code = code.subspan(1);
        const bool is_list =
            !code.empty() && is_one_of(code[0].text, "( {") && after_group(code, 0) == code.size();
        std::vector<std::string> sizes;
        for (const TokenSpan size :
             is_list ? split_list(code.subspan(1, code.size() - 2)) : std::vector{code}) {
            const std::string& text = sizes.emplace_back(number(size, depth));
            if (text.empty() || text == "0" || text.find_first_not_of("0123456789") != std::string::npos)
                return {};
        }
        return sizes;
    }

private:
    /// What follows the name where it is declared. Empty if it is changed after that, or is a parameter.
    TokenSpan definition_of(const std::string& name) const {
        for (std::size_t at = before_.size(); at-- > 1;) {
            if (before_[at] != name || is_one_of(before_[at - 1].text, ". ->")) continue;
            const std::string& next =
                token_at(before_, token_at(before_, at + 1) == "." ? at + 3 : at + 1).text;
            const bool is_declared =
                before_[at - 1].is_identifier() && !is_one_of(before_[at - 1].text, "return else");
            if (next == "=" ? !is_declared && before_[at - 1] != ","
                            : is_one_of(next, "+= -= *= /= <<= >>= ++ --") ||
                                  is_one_of(before_[at - 1].text, "& ++ --"))
                return {};
            if (!is_declared && next != "=" && !(before_[at - 1] == "," && next == "(")) continue;
            const std::size_t start = next == "=" ? at + 2 : at + 1;
            std::size_t end = start;
            while (end < before_.size() && !is_one_of(before_[end].text, ", ; )"))
                end = is_one_of(before_[end].text, "( {") ? after_group(before_, end) : end + 1;
            return before_.subspan(start, end - start);
        }
        return {};
    }

    TokenSpan before_;
};

/// The index after `<<<` or `>>>` at `at`, however it was cut into tokens; `at` if there is none.
std::size_t after_chevrons(TokenSpan tokens, std::size_t at, std::string_view chevrons) {
    std::string text;
    std::size_t end = at;
    while (text.size() < chevrons.size() && end < tokens.size()) text += tokens[end++].text;
    return text == chevrons ? end : at;
}

}  // namespace

LaunchSite find_launch_site(TokenSpan tokens, const std::string& kernel) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at] != kernel) continue;
        const std::size_t open =
            token_at(tokens, at + 1) == "<" && after_chevrons(tokens, at + 1, "<<<") == at + 1
                ? after_angles(tokens, at + 1)
                : at + 1;
        const std::size_t start = after_chevrons(tokens, open, "<<<");
        if (start == open) continue;
        std::size_t close = start;
        while (close < tokens.size() && after_chevrons(tokens, close, ">>>") == close) ++close;
        const std::size_t call = after_chevrons(tokens, close, ">>>");
        const std::vector<TokenSpan> shape = split_list(tokens.subspan(start, close - start));
        if (shape.size() < 2 || token_at(tokens, call) != "(" || after_group(tokens, call) < call + 2)
            continue;
        const Constants constants(tokens, at);
        LaunchSite site{constants.dimensions(shape[0]), constants.dimensions(shape[1]),
                        shape.size() > 2 ? constants.number(shape[2]) : ""};
        for (const TokenSpan argument :
             split_list(tokens.subspan(call + 1, after_group(tokens, call) - call - 2)))
            site.arguments.push_back(is_one_of(spelling_of(argument), "NULL nullptr __null")
                                         ? "\"null\""
                                         : constants.number(argument));
        return site;
    }
    return {};
}

}  // namespace flagsweep

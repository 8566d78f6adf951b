#include "toolchain/source/condition.hpp"

#include <array>
#include <cstdlib>
#include <limits>

#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

class ConditionParser {
public:
    explicit ConditionParser(TokenSpan tokens) : tokens_(tokens) {}

    std::optional<bool> run() {
        const Value value = choice();
        return failed_ || at_ != tokens_.size() ? std::nullopt : std::optional(value.bits != 0);
    }

private:
    struct Value {
        std::uint64_t bits = 0;
        bool is_unsigned = false;

        std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
    };

    static Value truth(bool holds) { return {holds ? 1U : 0U}; }

    bool take(std::string_view spelling) {
        const bool found = token_at(tokens_, at_) == spelling;
        if (found) ++at_;
        return found;
    }

    /// Every cycle of the grammar passes through here. A condition that is too deep is left to NVRTC.
    Value nested(Value (ConditionParser::*parse)()) {
        failed_ |= depth_ == deepest_source_nesting;
        if (failed_) return {};
        ++depth_;
        const Value value = (this->*parse)();
        --depth_;
        return value;
    }

    Value inner() { return nested(&ConditionParser::choice); }
    Value operand() { return nested(&ConditionParser::unary); }

    Value choice() {
        const Value test = binary(0);
        if (!take("?")) return test;
        const Value yes = inner();
        failed_ |= !take(":");
        const Value no = inner();
        return {test.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
    }

    Value binary(std::size_t level) {
        constexpr std::array levels{"|| or", "&& and",    "|",     "^",   "&",
                                    "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
        if (level == levels.size()) return unary();
        Value left = binary(level + 1);
        while (is_one_of(token_at(tokens_, at_).text, levels.at(level))) {
            const std::string& operation = tokens_[at_++].text;
            left = apply(operation, left, binary(level + 1));
        }
        return left;
    }

    Value apply(std::string_view operation, Value a, Value b) {
        const bool is_unsigned = a.is_unsigned || b.is_unsigned;
        const bool less = is_unsigned ? a.bits < b.bits : a.as_signed() < b.as_signed();
        if (is_one_of(operation, "|| or")) return truth(a.bits != 0 || b.bits != 0);
        if (is_one_of(operation, "&& and")) return truth(a.bits != 0 && b.bits != 0);
        if (is_one_of(operation, "== !=")) return truth((a.bits == b.bits) == (operation == "=="));
        if (is_one_of(operation, "< >=")) return truth(less == (operation == "<"));
        if (is_one_of(operation, "<= >")) return truth((less || a.bits == b.bits) == (operation == "<="));
        if (is_one_of(operation, "<< >>")) return shift(operation == "<<", a, b.bits);
        switch (operation[0]) {
            case '|': return {a.bits | b.bits, is_unsigned};
            case '^': return {a.bits ^ b.bits, is_unsigned};
            case '&': return {a.bits & b.bits, is_unsigned};
            case '+': return {a.bits + b.bits, is_unsigned};
            case '-': return {a.bits - b.bits, is_unsigned};
            case '*': return {a.bits * b.bits, is_unsigned};
            default: return divide(operation == "/", a, b);
        }
    }

    Value shift(bool left, Value a, std::uint64_t count) {
        failed_ |= count >= 64;
        if (failed_) return {};
        if (left) return {a.bits << count, a.is_unsigned};
        return {a.is_unsigned ? a.bits >> count : static_cast<std::uint64_t>(a.as_signed() >> count),
                a.is_unsigned};
    }

    Value divide(bool quotient, Value a, Value b) {
        failed_ |=
            b.bits == 0 || (a.as_signed() == std::numeric_limits<std::int64_t>::min() && b.as_signed() == -1);
        if (failed_) return {};
        if (a.is_unsigned || b.is_unsigned) return {quotient ? a.bits / b.bits : a.bits % b.bits, true};
        return {static_cast<std::uint64_t>(quotient ? a.as_signed() / b.as_signed()
                                                    : a.as_signed() % b.as_signed())};
    }

    Value unary() {
        if (take("!") || take("not")) return truth(operand().bits == 0);
        if (take("+")) return operand();
        if (take("-")) return apply("-", {}, operand());
        if (take("~")) return apply("^", {~std::uint64_t{0}}, operand());
        if (take("(")) {
            const Value value = inner();
            failed_ |= !take(")");
            return value;
        }
        const Token& token = token_at(tokens_, at_++);
        if (token.is_identifier()) return truth(token == "true");
        if (token.text.size() == 3 && token.text[0] == '\'')
            return {static_cast<std::uint64_t>(token.text[1])};
        failed_ |= token.kind != Token::Kind::number;
        return number(replace_all(token.text, "'", ""));
    }

    Value number(const std::string& text) {
        char* end = nullptr;
        Value value{std::strtoull(text.c_str(), &end, 0)};
        const std::string_view suffix(end);
        failed_ |= suffix.find_first_not_of("uUlL") != std::string_view::npos;
        value.is_unsigned = value.as_signed() < 0 || suffix.find_first_of("uU") != std::string_view::npos;
        return value;
    }

    TokenSpan tokens_;
    std::size_t at_ = 0;
    int depth_ = 0;
    bool failed_ = false;
};

}  // namespace

std::optional<bool> evaluate_condition(TokenSpan expression) { return ConditionParser(expression).run(); }

}  // namespace flagsweep

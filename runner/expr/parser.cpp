#include <fmt/core.h>

#include <array>

#include "expr/builder.hpp"
#include "expr/expression.hpp"
#include "expr/lexer.hpp"

namespace flagsweep {
namespace {

/// Loosest first. As in Python, bit operations bind tighter than comparisons.
enum Precedence : std::uint8_t {
    disjunction,
    conjunction,
    negation,
    comparison,
    bits_or,
    bits_and,
    shifting,
    additive,
    multiplicative,
    prefix,
};

struct Spelling {
    std::string_view text;
    Operator op;
    Precedence precedence;
};

constexpr std::array<Spelling, 20> infix_spellings{{
    {"||", Operator::logical_or, disjunction},
    {"or", Operator::logical_or, disjunction},
    {"&&", Operator::logical_and, conjunction},
    {"and", Operator::logical_and, conjunction},
    {"<", Operator::less, comparison},
    {"<=", Operator::less_equal, comparison},
    {">", Operator::greater, comparison},
    {">=", Operator::greater_equal, comparison},
    {"==", Operator::equal, comparison},
    {"!=", Operator::not_equal, comparison},
    {"|", Operator::bit_or, bits_or},
    {"&", Operator::bit_and, bits_and},
    {"<<", Operator::shift_left, shifting},
    {">>", Operator::shift_right, shifting},
    {"+", Operator::add, additive},
    {"-", Operator::subtract, additive},
    {"*", Operator::multiply, multiplicative},
    {"/", Operator::divide, multiplicative},
    {"//", Operator::floor_divide, multiplicative},
    {"%", Operator::modulo, multiplicative},
}};

constexpr std::array<Spelling, 4> prefix_spellings{{
    {"not", Operator::logical_not, negation},
    {"!", Operator::logical_not, prefix},
    {"-", Operator::negate, prefix},
    {"~", Operator::bit_not, prefix},
}};

class ExpressionParser {
public:
    explicit ExpressionParser(const Expression& source)
        : source_(source), build_(source), tokens_(split_into_tokens(source)) {}

    ExpressionNode whole() {
        if (peek().kind == Token::Kind::end) throw source_.error_at(0, "the expression is empty");
        ExpressionNode root = conditional();
        if (peek().kind != Token::Kind::end) throw expected("an operator");
        return root;
    }

private:
    using Token = ExpressionToken;
    using Kind = ExpressionNode::Kind;

    const Token& peek() const { return tokens_[next_]; }
    const Token& take() { return tokens_[next_++]; }

    bool accept(std::string_view text) {
        if (peek().text != text) return false;
        ++next_;
        return true;
    }

    void require(std::string_view text) {
        if (!accept(text)) throw expected(fmt::format("'{}'", text));
    }

    InputError expected(std::string_view wanted) const {
        const std::string found =
            peek().kind == Token::Kind::end ? "the end of the expression" : fmt::format("'{}'", peek().text);
        return source_.error_at(peek().offset, fmt::format("expected {}, found {}", wanted, found));
    }

    const Spelling* spelling_ahead(std::span<const Spelling> spellings) const {
        for (const Spelling& spelling : spellings)
            if (spelling.text == peek().text) return &spelling;
        return nullptr;
    }

    /// Every cycle of the grammar passes through here, which bounds the stack.
    template <typename Parse>
    ExpressionNode nested(Parse parse) {
        if (++depth_ > max_expression_depth) throw build_.too_deep(peek().offset);
        ExpressionNode node = parse();
        --depth_;
        return node;
    }

    ExpressionNode inner() {
        return nested([&] { return conditional(); });
    }

    ExpressionNode operand(int precedence) {
        return nested([&] { return binary(precedence); });
    }

    /// `c ? a : b`, or `a if c else b`.
    ExpressionNode conditional() {
        ExpressionNode first = binary(disjunction);
        const Token& token = peek();
        if (!accept("?") && !accept("if")) return first;
        ExpressionNode second = inner();
        require(token.text == "?" ? ":" : "else");
        if (token.text == "if") std::swap(first, second);
        return build_.operation(Operator::choose, token,
                                NodeBuilder::list(std::move(first), std::move(second), inner()));
    }

    ExpressionNode binary(int loosest) {
        ExpressionNode left = unary();
        bool follows_comparison = false;
        while (const Spelling* spelling = spelling_ahead(infix_spellings)) {
            if (spelling->precedence < loosest) break;
            const Token& token = take();
            ExpressionNode right = operand(spelling->precedence + 1);
            if (follows_comparison && is_comparison(spelling->op))
                left = chained(std::move(left), spelling->op, token, std::move(right));
            else
                left = build_.operation(spelling->op, token,
                                        NodeBuilder::list(std::move(left), std::move(right)));
            follows_comparison = is_comparison(spelling->op);
        }
        return left;
    }

    /// a < b < c means a < b and b < c.
    ExpressionNode chained(ExpressionNode chain, Operator op, const Token& token,
                           ExpressionNode right) const {
        const ExpressionNode& last = is_comparison(chain.op) ? chain : chain.operands[1];
        ExpressionNode link =
            build_.operation(op, token, NodeBuilder::list(last.operands[1], std::move(right)));
        return build_.operation(Operator::logical_and, token,
                                NodeBuilder::list(std::move(chain), std::move(link)));
    }

    ExpressionNode unary() {
        if (accept("+")) return operand(prefix);
        if (const Spelling* spelling = spelling_ahead(prefix_spellings)) {
            const Token& token = take();
            return build_.operation(spelling->op, token, NodeBuilder::list(operand(spelling->precedence)));
        }
        ExpressionNode base = primary();
        const Token& token = peek();
        if (!accept("**")) return base;
        return build_.function(*find_math_function("pow"), token,
                               NodeBuilder::list(std::move(base), operand(prefix)));
    }

    ExpressionNode primary() {
        if (accept("(")) {
            ExpressionNode node = inner();
            require(")");
            return node;
        }
        if (peek().kind == Token::Kind::number) return build_.node(Kind::number, take());
        if (peek().kind == Token::Kind::word) return word();
        if (peek().kind != Token::Kind::name || spelling_ahead(infix_spellings) != nullptr)
            throw expected("a number, a name or '('");
        const Token& name = take();
        if (accept("(")) return name.text == "sizeof" ? size_of() : build_.call(name, list_until(")"));
        if (peek().text != "[") return build_.node(Kind::name, name);
        NodeBuilder::Operands indices;
        while (accept("[")) {
            if (peek().text == "]") throw expected("an index");
            for (ExpressionNode& index : list_until("]")) indices.push_back(std::move(index));
        }
        return build_.node(Kind::element, name, std::move(indices));
    }

    ExpressionNode word() {
        ExpressionNode node = build_.node(Kind::word, take());
        node.text = node.text.substr(1, node.text.size() - 2);
        return node;
    }

    ExpressionNode size_of() {
        if (peek().kind != Token::Kind::name) throw expected("a type");
        ExpressionNode node = build_.node(Kind::size_of, take());
        while (peek().kind == Token::Kind::name) node.text += fmt::format(" {}", take().text);
        require(")");
        return node;
    }

    NodeBuilder::Operands list_until(std::string_view close) {
        NodeBuilder::Operands items;
        if (accept(close)) return items;
        do {
            items.push_back(inner());
        } while (accept(","));
        require(close);
        return items;
    }

    const Expression& source_;
    NodeBuilder build_;
    std::vector<Token> tokens_;
    std::size_t next_ = 0;
    std::size_t depth_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text, const SourcePosition& position) {
    if (text.size() > max_expression_bytes)
        throw InputError(position,
                         fmt::format("the expression is longer than {} bytes", max_expression_bytes));
    const auto parsed = std::make_shared<Parsed>(Parsed{std::string(text), position});
    Expression expression;
    expression.parsed_ = parsed;
    parsed->root = std::make_shared<const ExpressionNode>(ExpressionParser(expression).whole());
    return expression;
}

}  // namespace flagsweep

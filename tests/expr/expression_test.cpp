#include "expr/expression.hpp"

#include <rapidcheck.h>

#include <cmath>

#include "support/support.hpp"

namespace flagsweep {
namespace {

const Scope some_params{
    {"n", 1000.0L}, {"tile", 16.0L}, {"x", static_cast<long double>(0.1)}, {"real", "float"}, {"max", 7.0L}};

Expression parsed(const std::string& text) { return Expression::parse(text, {"a.toml", 3, 10}); }

std::string value_of(const std::string& text, const Scope& scope = some_params) {
    return to_string(parsed(text).evaluate(scope));
}

std::string refusal_of(const std::string& text) {
    return test::input_error_of([&] { value_of(text); });
}

void expect_values(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text), value) << text;
}

TEST(Expression, ReadsLiterals) {
    expect_values({{"0x10", "16"},
                   {"0x1.8p1", "3"},
                   {"0x1e+1", "31"},
                   {"1e3", "1000"},
                   {".5", "0.5"},
                   {"1_000", "1000"},
                   {"10ULL", "10"},
                   {"0.1f", "0.10000000149011612"},
                   {"-inf", "-inf"},
                   {"nan", "nan"},
                   {"pi", "3.141592653589793"},
                   {"-0.0", "-0"},
                   {"1e300", "1e+300"}});
}

TEST(Expression, FollowsPrecedence) {
    expect_values({{"1 + 2 * 3", "7"},
                   {"-2 ** 2", "-4"},
                   {"2 ** 3 ** 2", "512"},
                   {"2 ** -1 * 4", "2"},
                   {"1 << 2 + 1", "8"},
                   {"n & 1 == 0", "1"},
                   {"not n == 3", "1"},
                   {"!n == 3", "0"},
                   {"1 or 0 and 0", "1"},
                   {"0 || 1 && 0", "0"},
                   {"0 ? 1 : 0 ? 2 : 3", "3"},
                   {"1 if n < 5 else 2", "2"},
                   {"1 < tile < 8", "0"},
                   {"1 < tile <= 16 < n", "1"}});
}

TEST(Expression, DividesAsPythonDoes) {
    expect_values({{"7 / 2", "3.5"},
                   {"-7 // 2", "-4"},
                   {"-7 % 3", "2"},
                   {"7.5 % 2", "1.5"},
                   {"ceil_div(n, tile)", "63"},
                   {"ceil_div(0, 4)", "0"},
                   {"1 / 0", "inf"}});
}

TEST(Expression, IsExactFor64BitIntegers) {
    expect_values({{"2**64 - 1", "18446744073709551615"},
                   {"-2**63 + 1", "-9223372036854775807"},
                   {"9007199254740993 % 2", "1"},
                   {"0xffffffffffffffff >> 1", "9223372036854775807"},
                   {"(2**64 - 1) * (2**64 - 1) % 1000", "225"},
                   {"~5 & 0xff", "250"},
                   {"xor(6, 3) | 8", "13"},
                   {"2**60 + 1 == 2**60", "0"}});
}

TEST(Expression, TakesDecimalsAsTyped) {
    expect_values({{"0.1 * 30", "3"},
                   {"1.1 * 100", "110"},
                   {"x * 3", "0.3"},
                   {"x == 0.1", "1"},
                   {"x <= 0.1", "1"},
                   {"x + 0.2 == 0.3", "1"},
                   {"1 / 49 * 49", "1"},
                   {"1 // x", "10"},
                   {"floor(0.29 * 100)", "29"},
                   {"0.3 % x", "0"},
                   {"(1 + 2**-30 - 1) * 2**30", "1"}});
    EXPECT_EQ(value_of("big == 1e30", {{"big", static_cast<long double>(1e30)}}), "1");
}

TEST(Expression, HandlesWordsAndFunctions) {
    expect_values({{"real == 'float'", "1"},
                   {"real != \"float\" ? 'a' : 'b'", "b"},
                   {"real == 4", "0"},
                   {"tile * sizeof(real)", "64"},
                   {"sizeof(unsigned long long)", "8"},
                   {"min(n, 4, 9)", "4"},
                   {"max(max, 2)", "7"},
                   {"sqrtf(tile)", "4"},
                   {"log2(1024)", "10"},
                   {"erf(0)", "0"},
                   {"sinpi(0.5) + cospi(1)", "0"},
                   {"clamp(n, 0, 255)", "255"},
                   {"n > 0 or 1 // 0", "1"}});
    EXPECT_EQ(value_of("pi", {{"pi", 3.0L}}), "3");
}

TEST(Expression, ListsItsNames) {
    const Expression expression = parsed("b[i] * sin(pi * a) + a * sizeof(real) * sizeof(int)");
    EXPECT_THAT(expression.names(), testing::ElementsAre("b", "i", "a", "real"));
    EXPECT_TRUE(expression.reads("pi"));
    EXPECT_FALSE(expression.reads("sin"));
}

TEST(Expression, PointsAtTheMistake) {
    const std::pair<const char*, const char*> cases[] = {
        {"n / tiel", "3:14: error: unknown name 'tiel'; did you mean 'tile'?"},
        {"1 ? 2 : q", "3:18: error: unknown name 'q'; known here: max, n, real, tile, x"},
        {"real == float", "3:18: error: unknown name 'float'; a word needs quotes: \"'float'\""},
        {"ceildiv(n, 2)", "3:10: error: unknown function 'ceildiv'; did you mean 'ceil_div'?"},
        {"2^10", "3:11: error: '^' is ambiguous; write a ** b for a power or xor(a, b) for bits"},
        {"n = 3", "3:12: error: '=' is not an operator; did you mean '=='?"},
        {"(n + 1", "3:16: error: expected ')', found the end of the expression"},
        {"n +\n  * 2", "4:3: error: expected a number, a name or '(', found '*'"},
        {"n n", "3:12: error: expected an operator, found 'n'"},
        {"2n", "3:10: error: '2n' is not a number"},
        {"010", "3:10: error: '010' could be decimal or octal; drop the leading 0"},
        {"2 × n", "3:12: error: unexpected character '×'"},
        {" ", "3:10: error: the expression is empty"},
        {"pow(2)", "3:10: error: 'pow' takes 2 arguments, got 1"},
        {"2 * real", "3:14: error: expected a number, but 'real' is the word 'float'"},
        {"n % 0", "3:12: error: division by zero"},
        {"x & 1", "3:12: error: '&' takes whole numbers below 2**126, and shifts by 0 to 126"},
        {"uniform(0, 1)", "3:10: error: 'uniform' draws random numbers, which only a buffer's 'init' can"},
        {"sum(n)",
         "3:10: error: 'sum' of one argument runs over a buffer, which only a reference's 'expr' can"},
    };
    for (const auto& [text, message] : cases) EXPECT_EQ(refusal_of(text), std::string("a.toml:") + message);
}

TEST(Expression, RefusesWhatWouldExhaustTheStack) {
    for (const char* piece : {"(", "-", "+", "1+", "2**", "abs(", "1?1:", "not "}) {
        std::string text;
        for (int k = 0; k < 5000; ++k) text += piece;
        EXPECT_THAT(refusal_of(text + "1"), testing::HasSubstr("more than 200 levels deep")) << piece;
    }
    std::string doubling = "1";
    for (int k = 0; k < 40; ++k) doubling.insert(0, "0<(").append(")<2");
    EXPECT_THAT(refusal_of(doubling), testing::HasSubstr("more than 10000 terms"));
    EXPECT_THAT(refusal_of(std::string(100'001, '1')), testing::HasSubstr("longer than 100000 bytes"));
}

TEST(Expression, AgreesWithIntegerArithmetic) {
    EXPECT_TRUE(rc::check([](std::int64_t a, std::int64_t b) {
        RC_PRE(b != 0);
        const Scope scope{{"a", static_cast<long double>(a)}, {"b", static_cast<long double>(b)}};
        RC_ASSERT(value_of("a // b * b + a % b", scope) == std::to_string(a));
        RC_ASSERT(value_of("xor(a, b)", scope) == std::to_string(a ^ b));
        RC_ASSERT(value_of("a >> 7 & ~b", scope) == std::to_string(a >> 7 & ~b));
    }));
}

TEST(Expression, ReadsBackWhatItPrints) {
    EXPECT_TRUE(rc::check([](double mantissa, std::int8_t exponent) {
        const Value value = static_cast<long double>(std::ldexp(mantissa, exponent));
        RC_ASSERT(parsed(to_string(value)).evaluate({}) == value);
    }));
}

}  // namespace
}  // namespace flagsweep

#include <rapidcheck.h>

#include "toolchain/building.hpp"
#include "toolchain/source/condition.hpp"
#include "toolchain/source/declarations.hpp"
#include "toolchain/source/render.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {
namespace {

using testing::HasSubstr;

std::string words_of(TokenSpan tokens) {
    std::vector<std::string> words;
    for (const auto& token : tokens) words.push_back(token.text);
    return join(words, " ");
}

std::string expanded(const std::string& text) { return words_of(preprocess(test::request_for(text)).tokens); }

TEST(Preprocessor, ExpandsAsTheStandardSays) {
    EXPECT_EQ(expanded("#define x (x + y)\n#define y x\nx"), "( x + x )");
    EXPECT_EQ(expanded("#define f(a) a * g\n#define g(a) f(a)\nf(2)(9)"), "2 * 9 * g");
    EXPECT_EQ(expanded("#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(float, N) K(float, N) "
                       "J(, x) J(x,) J(1.5, f)"),
              "floatN float4 x x 1.5f");
    EXPECT_EQ(expanded("#define S(a) #a\nS( p  +\"\\n\" )"), R"("p +\"\\n\"")");
    EXPECT_EQ(expanded("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(1) P(1, 2, 3)"), "p ( 1 ) p ( 1 , 2 , 3 )");
    EXPECT_EQ(expanded("#define P(...) p(0 __VA_OPT__(,) __VA_ARGS__)\nP() P(1)"), "p ( 0 ) p ( 0 , 1 )");
    EXPECT_EQ(expanded("#define F(a) a\nF + F(\n#if 1\n1\n#else\n2\n#endif\n) __LINE__"), "F + 1 8");
    EXPECT_EQ(expanded("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA"),
              "A 1");
}

TEST(Preprocessor, ReadsCommentsStringsAndContinuedLines) {
    EXPECT_EQ(expanded("a // b \\\r\nc\r\nd /* { */ '\"' R\"x(})\")x\" 1'000 1e-3f fl\\\noat"),
              "a d '\"' R\"x(})\")x\" 1'000 1e-3f float");
    EXPECT_EQ(
        expanded(
            "#if 0\nit's prose\n#elif defined(__CUDACC__) && __CUDA_ARCH__ >= 900\nyes\n#else\nno\n#endif"),
        "yes");
}

TEST(Preprocessor, LocatesItsOwnErrors) {
    const auto outcome = [](const char* text) { return test::outcome_of([&] { expanded(text); }); };
    EXPECT_EQ(outcome("\n#if 1\n"), "compile_error: k.cu:2: this #if has no #endif");
    EXPECT_EQ(outcome("#define F(a) a\nF(1, 2)"), "compile_error: k.cu:2: macro 'F' takes 1 argument, got 2");
    EXPECT_THAT(outcome("#endif"), HasSubstr("has no #if"));
    EXPECT_THAT(outcome("#include \"k.cu\""), HasSubstr("includes itself"));
}

TEST(Preprocessor, EvaluatesConditionsAsCppDoes) {
    EXPECT_EQ(evaluate_condition(tokenize("-1 < 0u")), false);
    EXPECT_EQ(evaluate_condition(tokenize("1 / 0")), std::nullopt);
    EXPECT_TRUE(rc::check([](short a, short b, short c) {
        const int divisor = c | 1;
        const int value =
            a - b * 3 % divisor + (a < b ? ~a >> 2 : (b ^ c) & 0xff) + (!a || (b >= c && a != c));
        const std::string text =
            "#define a (" + std::to_string(a) + ")\n#define b (" + std::to_string(b) + ")\n#define c (" +
            std::to_string(c) +
            ")\n#if a - b * 3 % (c | 1) + (a < b ? ~a >> 2 : (b ^ c) & 0xff) + (!a || b >= c && a != c) == " +
            std::to_string(value) + "\nyes\n#endif";
        RC_ASSERT(expanded(text) == "yes");
    }));
}

TEST(Preprocessor, AnyTextIsOutlinedAndRenderedOrRefused) {
    const auto pieces = split_at(
        "( ) { } [ ] < > >> ; , = : :: * # ## ... \n \n#define~ \n#if~ \n#endif\n \n#pragma~ F(x) F x 1 \" ' "
        "/* */ "
        "template struct enum namespace operator extern using defined _Pragma __VA_OPT__ __global__",
        " ");
    EXPECT_TRUE(rc::check([&] {
        const auto chosen = *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces));
        test::outcome_of([&] {
            const Unit unit = preprocess(test::request_for(replace_all(join(chosen, " "), "~", "")));
            for (const auto& declaration : outline_of(unit.tokens).declarations)
                RC_ASSERT(declaration.range.end <= unit.tokens.size());
            const auto is_odd = [](const Token& token) {
                return token == "\"" || token == "'" || token == "#";
            };
            if (std::any_of(unit.tokens.begin(), unit.tokens.end(), is_odd)) return;
            RC_ASSERT(expanded(render(unit, unit.tokens)) == words_of(unit.tokens));
        });
    }));
}

}  // namespace
}  // namespace flagsweep

#include "toolchain/building.hpp"
#include "toolchain/source/condition.hpp"
#include "toolchain/source/declarations.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep::test {
namespace {

std::string nest(int depth, const std::string& open, const std::string& core, const std::string& close) {
    std::string text;
    for (int level = 0; level < depth; ++level) text += open;
    text += core;
    for (int level = 0; level < depth; ++level) text += close;
    return text;
}

std::string preprocessing_outcome(const std::string& text) {
    return outcome_of([&] { preprocess(request_for(text)); });
}

TEST(SourceDepth, DeepIncludesAndMacroCallsAreRefusedAtTheirLine) {
    EXPECT_EQ(
        preprocessing_outcome("\n#include \"k.cu\""),
        "compile_error: k.cu:2: includes are nested more than 200 deep; perhaps 'k.cu' includes itself");
    EXPECT_EQ(preprocess(request_for("#define F(x) x\n" + nest(300, "F(", "1", ")"))).tokens.size(), 1U);
    EXPECT_EQ(preprocessing_outcome("#define F(x) x\n" + nest(600, "F(", "1", ")")),
              "compile_error: k.cu:2: macro calls are nested more than 512 deep");
    EXPECT_EQ(preprocessing_outcome("#define F(...) __VA_OPT__(__VA_OPT__(1))\nF(1)"),
              "compile_error: k.cu:1: __VA_OPT__ cannot be nested");
}

TEST(SourceDepth, DeepConditionsAndClassesAreLeftToTheCompiler) {
    EXPECT_EQ(evaluate_condition(tokenize(nest(500, "(", "1", ")"))), true);
    for (const char* open : {"(", "!", "0 ? 0 : "})
        EXPECT_EQ(evaluate_condition(tokenize(nest(50'000, open, "1", ""))), std::nullopt) << open;
    const Outline outline = outline_of(tokenize(nest(1000, "struct S {", "", "};")));
    int depth = 0;
    for (const auto* level = &outline.declarations; !level->empty(); level = &level->front().members) ++depth;
    EXPECT_EQ(depth, deepest_source_nesting + 1);
}

}  // namespace
}  // namespace flagsweep::test

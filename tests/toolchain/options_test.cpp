#include "toolchain/options.hpp"

#include "support/support.hpp"

namespace flagsweep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> translated(std::string_view line) { return translate_options(line, {}).options; }

std::string option_error(std::string_view line) {
    return test::input_error_of([&] { translate_options(line, {"a.toml", 3, 7}); });
}

TEST(Options, EverySpellingGivesTheCanonicalOne) {
    for (const char* line : {"-fmad=false", "--fmad false", "fmad=0", "nvcc \u2013fmad=False", "'-fmad=off'"})
        EXPECT_THAT(translated(line), ElementsAre("--fmad=false")) << line;
    for (const char* line :
         {"-use_fast_math", "--use-fast-math", "use_fast_math=true", "\u2014use_fast_math"})
        EXPECT_THAT(translated(line), ElementsAre("--use_fast_math")) << line;
    EXPECT_THAT(translated("--use_fast_math=false"), ElementsAre());
    EXPECT_THAT(
        translated("-maxrregcount 32 -prec_div=1 -I 'my dir' -DX=1 -D Y -arch compute_80 -std=c++17"),
        ElementsAre("--maxrregcount=32", "--prec-div=true", "--include-path=my dir", "--define-macro=X=1",
                    "--define-macro=Y", "--gpu-architecture=sm_80", "--std=c++17"));
    EXPECT_THAT(translated("-Xptxas -O2,-v,--fmad=false"),
                ElementsAre("--ptxas-options=-O2", "--ptxas-options=--fmad=false"));
}

TEST(Options, PathsAreRelativeToTheConfig) {
    EXPECT_THAT(translate_options("-I../include", {"/project/configs/a.toml"}).options,
                ElementsAre("--include-path=/project/include"));
}

TEST(Options, WhatCannotMatterIsDroppedWithANote) {
    const auto result =
        translate_options("-O3 -Xcompiler -fopenmp,-DN=2 -lcublas -o app main.cu -lineinfo", {});
    EXPECT_THAT(result.options, ElementsAre("--define-macro=N=2", "--generate-line-info"));
    ASSERT_EQ(result.notes.size(), 5);
    EXPECT_EQ(result.notes[0], "dropped '-O3': it affects only host code");
}

TEST(Options, NvrtcIsAskedAboutTheRest) {
    EXPECT_THAT(translated("-device-int128"), ElementsAre("--device-int128"));
    EXPECT_THAT(option_error("-std=c++5"), HasSubstr("NVRTC refuses '-std=c++5'"));
    EXPECT_THAT(option_error("-Xptxas -bogus"), HasSubstr("Unknown option"));
}

TEST(Options, MistakesGetAHint) {
    EXPECT_EQ(option_error("-fmadd=true"),
              "a.toml:3:7: error: unknown compiler option 'fmadd'; did you mean 'fmad'?");
    EXPECT_EQ(option_error("ftz=maybe"), "a.toml:3:7: error: 'ftz' must be true or false, got 'maybe'");
    EXPECT_THAT(option_error("-ffast-math"), HasSubstr("did you mean 'use_fast_math'?"));
    EXPECT_THAT(option_error("-linenfo"), HasSubstr("did you mean 'lineinfo'?"));
    EXPECT_THAT(option_error("-maxrregcount"), HasSubstr("needs a value"));
    EXPECT_THAT(option_error("-DX='1"), HasSubstr("quote is not closed"));
}

TEST(Options, TheShortSpellingTranslatesBack) {
    const std::vector<std::pair<std::string, std::string>> spellings{
        {"--fmad=false", "-fmad=false"},           {"--use_fast_math", "-use_fast_math"},
        {"--maxrregcount=32", "-maxrregcount=32"}, {"--ptxas-options=-O2", "-Xptxas=-O2"},
        {"--define-macro=X=1", "-DX=1"},           {"--define-macro=T=unsigned int", "-D'T=unsigned int'"}};
    for (const auto& [canonical, brief] : spellings) {
        EXPECT_EQ(nvcc_spelling(canonical), brief);
        EXPECT_THAT(translated(brief), ElementsAre(canonical));
    }
}

}  // namespace
}  // namespace flagsweep

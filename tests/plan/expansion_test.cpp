#include <rapidcheck.h>

#include <set>

#include "cases/toml/plan/variants.hpp"
#include "plan/planning.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> labels_in(const Plan& plan) {
    std::vector<std::string> labels;
    std::ranges::transform(plan.cases.at(0).kernel->variants, std::back_inserter(labels), &Variant::label);
    return labels;
}

std::vector<std::string> case_names(const Plan& plan) {
    std::vector<std::string> names;
    std::ranges::transform(plan.cases, std::back_inserter(names), &Case::name);
    return names;
}

TEST_F(Planning, TheDefaultIsAllThirtyTwoCombinations) {
    const Plan plan = plan_of("");
    std::set<MathFlags> distinct;
    for (const Variant& variant : plan.cases.at(0).kernel->variants) {
        distinct.insert(variant.flags);
        EXPECT_EQ(label_of({variant.label}, {}), variant.label);
    }
    EXPECT_EQ(distinct.size(), 32U);
    EXPECT_EQ(labels_in(plan).front(), "default");
    EXPECT_THAT(labels_in(plan), ::testing::IsSupersetOf({"fmad=false ftz=true", "use_fast_math",
                                                          "use_fast_math prec-div=true"}));
}

TEST_F(Planning, FlagsAreAxesInTheOrderWritten) {
    EXPECT_THAT(labels_in(plan_of(
                    "flags = { use_fast_math = [false, true], prec_div = true, maxrregcount = [32, 64] }")),
                ElementsAre("maxrregcount=32", "use_fast_math prec-div=true maxrregcount=32",
                            "maxrregcount=64", "use_fast_math prec-div=true maxrregcount=64"));
    EXPECT_THAT(labels_in(plan_of("flags = { extra-device-vectorization = [false, true] }")),
                ElementsAre("default", "extra-device-vectorization"));
    EXPECT_THAT(labels_in(plan_of("flags = { Xptxas = ['', '-O1'] }")), ElementsAre("default", "Xptxas=-O1"));
}

TEST_F(Planning, VariantsAreNamedByWhatIsInEffect) {
    const Plan plan =
        plan_of("variants = ['-fmad=true', '-ftz=false -use_fast_math', '-O3', '-use_fast_math -ftz=false']");
    EXPECT_THAT(labels_in(plan), ElementsAre("default", "use_fast_math ftz=false"));
    EXPECT_EQ(plan.notes.size(), 3U);
    EXPECT_THAT(labels_in(plan_of("variants = ['', '-ftz=false']", "options = ['-ftz=true']")),
                ElementsAre("ftz=true", "default"));
    EXPECT_THAT(labels_in(plan_of("variants = ['']", "flags = { fmad = [false] }")),
                ElementsAre("fmad=false"));
}

TEST(VariantLabels, AnExplicitFlagBeatsFastMathInAnyOrder) {
    EXPECT_TRUE(rc::check([] {
        const auto words = *rc::gen::container<std::vector<std::string>>(
            rc::gen::element<std::string>("-use_fast_math", "-ftz=false", "-prec-div=true", "-fmad=false"));
        std::string forwards;
        std::string backwards;
        for (const std::string& word : words) {
            forwards += word + " ";
            backwards.insert(0, word + " ");
        }
        RC_ASSERT(label_of({forwards}, {}) == label_of({backwards}, {}));
    }));
}

TEST_F(Planning, CasesParamsDefinesAndWhereCombine) {
    const Plan plan = plan_of("",
                              "cases = [{ m = 2, n = 3 }, { m = 4, n = 1 }]\nparams = { area = 'm * n * T' "
                              "}\ndefines = { T = [1, 2] }\nwhere = 'area < 10'");
    EXPECT_THAT(case_names(plan),
                ElementsAre("k m=2 n=3 area=6 T=1", "k m=4 n=1 area=4 T=1", "k m=4 n=1 area=8 T=2"));
    Config config = config_of(config_text("", "cases = [{ n = 1 }, { n = 2 }]"));
    apply_setting(config, "n=min(7, 8),2**3");
    EXPECT_THAT(case_names(make_plan(config)), ElementsAre("k n=7", "k n=8"));
}

TEST_F(Planning, DefinesKeepTheirSpellingForTheCompiler) {
    const Plan plan = plan_of("",
                              "entry = 'k<real, n + 1>'\nparams = { n = 4, real = 'f64' }\n"
                              "defines = { A = 1.0, B = '1e-5f', C = '2 * n', D = 'unsigned int', E = true, "
                              "F = '2**4', G = '1.0/4' }");
    EXPECT_EQ(plan.cases.at(0).modules.at(0).defines, (NamedTexts{{"A", "1.0"},
                                                                  {"B", "1e-5f"},
                                                                  {"C", "8"},
                                                                  {"D", "unsigned int"},
                                                                  {"E", "true"},
                                                                  {"F", "16"},
                                                                  {"G", "1.0/4"}}));
    EXPECT_THAT(plan.cases.at(0).modules.at(0).entries, ElementsAre("k<double, 4 + 1>"));
}

TEST_F(Planning, AReferenceSeesRoundedScalarsAndIsSharedByEqualInputs) {
    const Plan plan = plan_of(
        "", "params = { tile = [1, 2] }\nreference = { op = 'axpy', alpha = 'alpha', x = 'x', y = 'x' }",
        "{ name = 'alpha', type = 'f32', value = 0.1 }, { name = 'x', type = 'f32', shape = 4, role = "
        "'inout', init = ['i', '-i'] }");
    ASSERT_THAT(case_names(plan),
                ElementsAre("k tile=1 x=i", "k tile=1 x=-i", "k tile=2 x=i", "k tile=2 x=-i"));
    EXPECT_EQ(plan.cases[0].outputs.at(1).reference->blas.problem.alpha, static_cast<double>(0.1F));
    EXPECT_EQ(plan.cases[0].outputs[1].reference->identity, plan.cases[2].outputs[1].reference->identity);
    EXPECT_NE(plan.cases[0].outputs[1].reference->identity, plan.cases[1].outputs[1].reference->identity);
    EXPECT_EQ(plan.cases[0].flops, 8);
    EXPECT_EQ(plan.cases[0].bytes, 48);
}

TEST_F(Planning, ConfigsSavedOnWindowsReadTheSame) {
    std::string crlf;
    for (const char letter : config_text("variants = ['-ftz=true']", ""))
        crlf += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
    std::string utf16 = "\xff\xfe";
    for (const char letter : crlf) utf16 += {letter, '\0'};
    for (const std::string& text : {crlf, "\xef\xbb\xbf" + crlf, utf16})
        EXPECT_THAT(labels_in(make_plan(config_of(text))), ElementsAre("ftz=true"));
}

}  // namespace
}  // namespace flagsweep::test

#include "examples.hpp"

namespace flagsweep::test {
namespace {

class ApplicationExample : public Example {};

TEST_P(ApplicationExample, SoftmaxLosesItsLeastProbabilitiesToFlushing) {
    const PassingRun sweep = run("softmax");
    const auto worst = [&](const std::string& spread, const std::string& variant) {
        return figure(sweep, {{"param.spread", spread}, {"variant", variant}}, "max_ulp");
    };
    for (const Record& row : sweep.rows) EXPECT_LT(number(row, "rel_l2_err"), 2e-7);
    EXPECT_LT(worst("1", "use_fast_math"), 10);
    EXPECT_LT(worst("50", "default"), 100);
    EXPECT_GT(worst("50", "ftz=true"), 1e6);
    EXPECT_GT(worst("50", "use_fast_math"), 1e6);
}

TEST_P(ApplicationExample, LayerNormDependsOnItsFormulaMoreThanOnFlags) {
    const PassingRun sweep = run("layer_norm");
    const auto error = [&](const std::string& offset, const std::string& passes, const std::string& variant) {
        return figure(sweep, {{"param.offset", offset}, {"param.passes", passes}, {"variant", variant}},
                      "rel_l2_err");
    };
    EXPECT_LT(error("0", "1", "default"), 2e-7);
    EXPECT_LT(error("0", "2", "use_fast_math"), 2e-7);
    EXPECT_GT(error("100", "1", "default"), 30 * error("100", "2", "use_fast_math"));
}

TEST_P(ApplicationExample, NbodyErrsByItsLongSumsNotByFastMath) {
    const PassingRun sweep = run("nbody");
    const auto error = [&](const std::string& n, const std::string& variant) {
        return figure(sweep, {{"param.n", n}, {"variant", variant}}, "rel_l2_err");
    };
    EXPECT_GT(error("1024", "default"), 2 * error("64", "default"));
    EXPECT_NEAR(error("1024", "use_fast_math") / error("1024", "default"), 1, 0.2);
    EXPECT_GT(figure(sweep, {{"param.n", "1024"}, {"variant", "use_fast_math"}}, "diff_count"), 0);
}

TEST_P(ApplicationExample, BlackScholesIsGoodInCentsButNotInUlps) {
    const PassingRun sweep = run("black_scholes");
    for (const Record& row : select(sweep.rows, {{"param.real", "float"}}))
        EXPECT_LT(number(row, "max_abs_err"), 1e-4);
    EXPECT_GT(figure(sweep, {{"param.real", "float"}}, "max_ulp"), 1000);
    const Record fast_f64{{"param.real", "double"}, {"variant", "use_fast_math"}};
    EXPECT_LT(figure(sweep, fast_f64, "max_abs_err"), 1e-12);
    EXPECT_EQ(figure(sweep, fast_f64, "diff_count"), 0);
}

TEST_P(ApplicationExample, StencilErrorGrowsWithTheSteps) {
    const PassingRun sweep = run("stencil");
    const auto error = [&](const std::string& steps) {
        return figure(sweep, {{"param.steps", steps}, {"output", "now"}}, "rel_l2_err");
    };
    EXPECT_LT(error("10"), 1e-6);
    EXPECT_GT(error("100"), 2 * error("10"));
    EXPECT_GT(error("1000"), 2 * error("100"));
    EXPECT_GT(
        figure(sweep, {{"param.steps", "1000"}, {"output", "now"}, {"variant", "fmad=false"}}, "diff_count"),
        512);
}

TEST_P(ApplicationExample, NarrowTypesCostMoreThanFastMath) {
    const PassingRun sweep = run("tensor_cores");
    const auto error = [&](const Record& wanted) { return figure(sweep, wanted, "rel_l2_err"); };
    EXPECT_GT(error({{"kernel", "gemm_f16"}, {"param.sum", "f16"}}),
              1000 * error({{"kernel", "gemm_f16"}, {"param.sum", "f32"}}));
    EXPECT_GT(error({{"kernel", "gemm_tf32"}}), 300 * error({{"kernel", "gemm_tf32"}, {"variant", "blis"}}));
    EXPECT_GT(error({{"output", "out"}, {"param.sum", "bf16"}}),
              5 * error({{"output", "out"}, {"param.sum", "f32"}}));
    const auto changed = [&](const std::string& output) {
        return figure(sweep, {{"output", output}, {"param.sum", "f32"}, {"variant", "use_fast_math"}},
                      "diff_count");
    };
    EXPECT_GT(changed("weights"), 100);
    EXPECT_EQ(changed("out"), 0);
}

ON_BOTH_BACKENDS(ApplicationExample);

}  // namespace
}  // namespace flagsweep::test

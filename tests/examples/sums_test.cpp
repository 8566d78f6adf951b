#include <fmt/core.h>

#include <set>

#include "base/files.hpp"
#include "examples.hpp"

namespace flagsweep::test {
namespace {

class SumExample : public Example {};

TEST_P(SumExample, PaperDotHasThePapersDigits) {
    const PassingRun sweep = run("paper_dot");
    const auto digits = [&](const std::string& method, const std::string& variant) {
        // The paper cuts its numbers off after ten decimals.
        return cell(sweep, {{"param.method", method}, {"variant", variant}}, "worst_value").substr(0, 12);
    };
    for (const std::string variant : {"default", "fmad=false"}) {
        EXPECT_EQ(digits("serial", variant), "0.0559588074");
        EXPECT_EQ(digits("fused", variant), "0.0559587515");
        EXPECT_EQ(digits("pairwise", variant), "0.0559587478");
    }
    EXPECT_EQ(digits("plain", "default"), digits("fused", "default"));
    EXPECT_EQ(digits("plain", "fmad=false"), digits("serial", "default"));
    EXPECT_EQ(digits("plain", "serial"), digits("serial", "default"));
    EXPECT_THAT(cell(sweep, {{"param.method", "plain"}}, "worst_reference"),
                testing::StartsWith("0.0559587528435"));
}

TEST_P(SumExample, MillionDotIsReproducibleOnlyInFixedPoint) {
    const PassingRun sweep = run("million_dot");
    const auto rows_of = [&](const std::string& kernel) { return select(sweep.rows, {{"kernel", kernel}}); };
    const auto worst_ulps = [&](const std::string& kernel) {
        double worst = 0;
        for (const Record& row : rows_of(kernel)) worst = std::max(worst, number(row, "max_ulp"));
        return worst;
    };

    ASSERT_EQ(rows_of("reproducible").size(), 4);
    for (const Record& row : rows_of("reproducible")) {
        EXPECT_EQ(number(row, "worst_value"), number(row, "worst_reference"));  // parsing rounds correctly
        EXPECT_EQ(row.at("deterministic"), "true");
    }
    EXPECT_LT(worst_ulps("kahan"), 1);
    EXPECT_LT(worst_ulps("tree"), 4);
    EXPECT_GT(figure(sweep, {{"variant", "serial"}}, "max_ulp"), 4);
    if (on_gpu()) {
        EXPECT_LT(figure(sweep, {{"variant", "cublas"}}, "max_ulp"), 4);
    }

    std::set<std::string> atomic_results;
    for (const Record& row : rows_of("atomic")) atomic_results.insert(row.at("result_id"));
    EXPECT_GT(atomic_results.size(), 1);
    EXPECT_THAT(select(rows_of("atomic"), {{"deterministic", "false"}}), testing::Not(testing::IsEmpty()));
}

TEST_P(SumExample, ReproducibleDotRoundsCorrectlyOnHardInputs) {
    // Wide ranges, cancellation down to one term, ties and a bit beyond them, 0, a tiny result, infinity.
    const auto config =
        files.write("hard.toml", fmt::format(R"toml(
variants = ["", "-fmad=false", "-use_fast_math"]
[[kernel]]
name = "reproducible"
source = "{}"
params = {{ blocks = [1, 3] }}
args = [
  {{ name = "n", type = "i32", value = 1001 }},
  {{ name = "x", type = "f64", shape = 1001, init = [
      "normal(0, 1) * log_uniform(1e-200, 1e200)", "-uniform(0, 1)", "i == 500 ? -1e-100 : (i - 500) * 1e100 / 3",
      "i == 0 ? 1 : i == 1000 ? 2**-53 : 0", "i == 0 ? 1 : i == 1000 ? 2**-53 : i == 500 ? 2**-100 : 0", "i - 500",
      "i == 0 ? 2**-960 : i == 1000 ? -(2**-960 + 2**-1012) : 0", "i == 3 ? -inf : 1"] }},
  {{ name = "y", type = "f64", shape = 1001, init = "1 + (i % 500 != 0) * abs(i - 500) / 7" }},
  {{ name = "digits", type = "i64", shape = 70, role = "scratch" }},
  {{ name = "nonfinite", type = "f64", shape = 1, role = "scratch" }},
  {{ name = "result", type = "f64", shape = 1, role = "out" }},
]
reference = {{ op = "dot", x = "x", y = "y", result = "result" }}
libraries = []
launch = [
  {{ entry = "reproducible_accumulate", grid = "blocks", block = 64, args = ["n", "x", "y", "digits", "nonfinite"] }},
  {{ entry = "reproducible_round", grid = 1, block = 1, args = ["digits", "nonfinite", "result"] }},
]
)toml",
                                             project_path("kernels_src/dot_reproducible.cu").string()));
    const PassingRun sweep(config, GetParam());
    ASSERT_EQ(sweep.rows.size(), 8 * 2 * 3);
    std::set<std::string> results;
    for (const Record& row : sweep.rows) {
        EXPECT_EQ(row.at("nonfinite_mismatches"), "0") << row.at("case");
        if (row.at("init.x").find("inf") != std::string::npos) continue;
        EXPECT_LE(number(row, "max_ulp"), 0.5) << row.at("case");
        results.insert(row.at("worst_value"));
    }
    EXPECT_EQ(results.size(), 7);
    EXPECT_THAT(results, testing::IsSupersetOf({"-1e-100", "1", "1.0000000000000002", "0"}));
}

TEST_P(SumExample, MatmulRoundsOnTheCpuTooAndFarMoreInTf32) {
    const PassingRun sweep = run("matmul", {"--set", on_gpu() ? "n=256" : "n=72"});
    for (const auto& [real, roundoff] : {std::pair{"float", 0x1p-24}, std::pair{"double", 0x1p-53}}) {
        std::vector<std::string> variants{"default", "fmad=false", "serial", "blis"};
        if (on_gpu()) variants.emplace_back("cublas");
        for (const std::string& variant : variants) {
            const double error = figure(sweep, {{"param.real", real}, {"variant", variant}}, "rel_l2_err");
            EXPECT_GT(error, roundoff) << real << " " << variant;
            EXPECT_LT(error, 8 * roundoff) << real << " " << variant;
        }
        EXPECT_EQ(cell(sweep, {{"param.real", real}, {"variant", "fmad=false"}}, "result_id"),
                  cell(sweep, {{"param.real", real}, {"variant", "serial"}}, "result_id"));
    }
    if (!on_gpu()) return;
    const double tf32 = figure(sweep, {{"param.real", "float"}, {"variant", "cublas_tf32"}}, "rel_l2_err");
    EXPECT_GT(tf32, 1e-4);
    EXPECT_LT(tf32, 1e-3);
}

TEST_P(SumExample, BlasKernelsMeetTheirTolerances) {
    std::filesystem::path config = project_path("configs/blas.toml");
    std::vector<std::string> options;
    if (!on_gpu()) {
        // Two variants for the 32, and a size that fills no tile, warp or block.
        std::filesystem::create_directory_symlink(project_path("kernels_src"), files.path() / "kernels_src");
        std::filesystem::create_directory(files.path() / "configs");
        config = files.write("configs/blas.toml", "variants = ['', '-use_fast_math']\n" + read_file(config));
        options = {"--set", "n=45", "--set", "blocks=3"};
    }
    const PassingRun sweep(config, GetParam(), options);
    EXPECT_EQ(select(sweep.rows, {{"variant", "default"}}).size(), 16);
    EXPECT_EQ(select(sweep.rows, {{"variant", "blis"}}).size(), 14);
    for (const Record& row : sweep.rows) {
        EXPECT_EQ(row.at("status"), "ok") << row.at("case") << " " << row.at("variant");
        EXPECT_EQ(row.at("deterministic"), "true") << row.at("case") << " " << row.at("variant");
    }
    EXPECT_EQ(cell(sweep, {{"kernel", "gemm_naive"}, {"param.real", "float"}}, "result_id"),
              cell(sweep, {{"kernel", "gemm_tiled"}, {"param.real", "float"}}, "result_id"));
}

ON_BOTH_BACKENDS(SumExample);

}  // namespace
}  // namespace flagsweep::test

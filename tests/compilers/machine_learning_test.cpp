#include "base/files.hpp"
#include "projects.hpp"
#include "toolchain/source/pytorch.hpp"

namespace flagsweep::test {
namespace {

class MachineLearning : public OnBackend {
protected:
    static SweepRun run_case(const std::string& name) {
        return {project_path("tests/cases/ml/" + name + ".toml"), GetParam()};
    }

    static void expect_recorded_bits(const std::string& name) {
        const SweepRun run = run_case(name);
        expect_all_ok(run);
        if (!run.rows.at(0).at("compile_with").starts_with("nvcc -arch=sm_90"))
            GTEST_SKIP() << "the answers are Hopper's";
        const auto recorded = read_csv(project_path("tests/cases/ml/" + name + ".csv"));
        EXPECT_EQ(run.rows.size(), recorded.size());
        for (Record wanted : recorded) {
            const std::string id = wanted.extract("result_id").mapped();
            EXPECT_EQ(run.row(wanted)["result_id"], id) << ::testing::PrintToString(wanted);
        }
    }

    /// Of a k.cu with `includes`, whose kernel `k` runs `body`.
    SweepRun run_body(const std::string& includes, const std::string& body, const std::string& value,
                      const std::string& keys = "") const {
        return sweep(includes + "\n__global__ void k(float* y) { " + body + " }\n",
                     config_expecting(value, keys));
    }
};
ON_BOTH_BACKENDS(MachineLearning);

/// These spend seconds in the compiler.
using MachineLearningCases = MachineLearning;
INSTANTIATE_TEST_SUITE_P(Slow, MachineLearningCases, ::testing::Values(std::string("emulator")));
INSTANTIATE_TEST_SUITE_P(Gpu, MachineLearningCases, ::testing::Values(std::string("gpu")));

TEST_P(MachineLearningCases, ProductsAmongOtherArithmeticGiveHoppersBits) {
    expect_recorded_bits("products");
}

TEST_P(MachineLearningCases, BarriersAndPipelinesOrderTheirCopies) {
    const SweepRun run = run_case("barriers");
    expect_all_ok(run);
    EXPECT_THAT(run.table("diagnoses.csv"), ::testing::IsEmpty());
}

TEST_P(MachineLearningCases, StandInsGiveTheBitsOfPytorchsHeaders) {
    const ScopedVariable unseen("FLAGSWEEP_FIND_PYTORCH", "0");
    expect_recorded_bits("extension");
}

TEST_P(MachineLearningCases, AnInstalledPytorchGivesThemToo) {
    if (installed_pytorch_folders().empty()) GTEST_SKIP() << "python3 has no PyTorch";
    expect_recorded_bits("extension");
}

TEST_P(MachineLearning, AnInstallationsHeadersForKernelsAreReadAndNoOthers) {
    const std::filesystem::path include = files.path() / "site/torch/include";
    for (const char* folder : {"c10/macros", "c10/util", "torch"}) create_directories(include / folder);
    files.write("site/torch/__init__.py", "raise SystemExit(1)");
    files.write("site/torch/include/c10/macros/Macros.h", "");
    files.write("site/torch/include/torch/extension.h", "#error for the host\n#include <c10/util/Half.h>");
    const auto install = [&](const std::string& digits) {
        files.write("site/torch/include/c10/util/Half.h",
                    "namespace c10 { struct Half { enum { digits = " + digits + " }; }; }");
    };
    install("5");
    expect_all_ok(run_body("#include <torch/extension.h>", "*y = c10::Half::digits;", "5",
                           "include_dirs = ['site/torch/include']"));
    const ScopedVariable found("PYTHONPATH", files.path() / "site");
    for (const char* digits : {"6", "7"}) {
        install(digits);
        expect_all_ok(run_body("#include <torch/extension.h>", "*y = c10::Half::digits;", digits));
    }
}

TEST_P(MachineLearning, AnExtensionMayUseTheOperatorsOfHalf) {
    const ScopedVariable unseen("FLAGSWEEP_FIND_PYTORCH", "0");
    const std::string header = "#include <torch/extension.h>";
    expect_all_ok(run_body(header, "at::Half a = 2.f; half b = a; *y = __half2float(b * b + b);", "6"));
    EXPECT_THAT(run_body(header, "*y = at::native::calc_i0(1.f);", "0").rows.at(0).at("message"),
                HasSubstr("PyTorch was not found"));
}

TEST_P(MachineLearning, AProjectMayHaveAFolderNamedCuda) {
    create_directories(files.path() / "src/cuda");
    files.write("src/cuda/helpers.cuh", "#include <cstdio>\nconstexpr float answer = 42;");
    expect_all_ok(run_body("#include \"cuda/helpers.cuh\"", "*y = answer;", "42", "include_dirs = ['src']"));
}

TEST_P(MachineLearning, HalvesMayTravelInWordsOfIntegers) {
    const auto run_with = [&](const std::string& word) {
        return sweep("__global__ void k(const " + word + "* x, " + word + "* y) { *y = *x; }",
                     R"toml(variants = [""]
            [[kernel]]
            name = "k"
            source = "k.cu"
            grid = 1
            block = 1
            args = [{ name = "x", type = "f16", shape = 8, init = "i" }, { name = "y", type = "f16", shape = 8, role = "out" }]
            tolerance = { max_ulp = 0 }
            reference = { output = "y", expr = "x" })toml");
    };
    expect_all_ok(run_with("int4"));
    EXPECT_THAT(run_with("float").rows.at(0).at("message"), HasSubstr("is a buffer of f16"));
}

TEST_P(MachineLearning, Fp8ComesFromAnArchiveAndIsSavedAsBits) {
    files.write("data.npz", read_file(project_path("tests/cases/ml/stored.npz")));
    const auto config = [](const std::string& reference) {
        return R"(variants = [""]
            [[kernel]]
            name = "k"
            source = "k.cu"
            grid = 1
            block = 6
            args = [{ name = "x", type = "e4m3", file = "data.npz" }, { name = "y", type = "e4m3", shape = 6, role = "out" }]
            tolerance = { max_ulp = 0 }
            reference = { output = "y", file = ")" +
               reference + "\" }";
    };
    SweepRun run = sweep(R"(#include <cuda_fp8.h>
        __global__ void k(const __nv_fp8_e4m3* x, __nv_fp8_e4m3* y) { y[threadIdx.x] = x[threadIdx.x]; })",
                         config("data.npz:x"), {"--save-outputs"});
    expect_all_ok(run);
    const std::filesystem::path saved = run.folder() / "outputs" / (result_of(run, "default") + ".npy");
    files.write("k.toml", config("data.npz"));
    run.again();
    EXPECT_EQ(run.rows.at(0).at("status"), "out_of_tolerance");
    files.write("k.toml", config(saved));
    run.again();
    expect_all_ok(run);
}

}  // namespace
}  // namespace flagsweep::test

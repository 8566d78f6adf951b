#include "base/files.hpp"
#include "projects.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/tools.hpp"

namespace flagsweep::test {
namespace {

class Nvcc : public OnBackend {};
ON_BOTH_BACKENDS(Nvcc);

TEST_P(Nvcc, FindsALambdasKernelAndVariablesUnderSeparateCompilation) {
    expect_all_ok(sweep(
        R"(static __device__ float two = 2;
        template <class F> __global__ void each(float* y, F f) { *y = f(two++); }
        int main() { each<<<1, 1>>>(nullptr, [] __device__(float x) { return 3 * x; }); })",
        replace_all(config_expecting("6", R"(compiler = "nvcc"
        options = ["--extended-lambda", "-rdc=true"]
        entry = "_Z4eachIZ4mainEUlfE_EvPfT_")"),
                    "role = \"out\" }", "role = \"out\" }, { name = \"f\", type = \"u8\", value = 0 }")));
}

TEST_P(Nvcc, BuildsAWholeProgramThatNvrtcCannot) {
    const std::string source = R"(#include <ratio>
        #include <vector>
        struct Settings { std::vector<float> host; static constexpr int gain = std::kilo::num; };
        namespace dsp { namespace {
            __constant__ float taps[2];
            __device__ int calls;
            template <class R, int N> __global__ void scale(R* y) { *y = taps[1] * N + calls++; }
        } }
        static __global__ void finish(float* y) { *y += Settings::gain + sizeof(Settings) + T; }
        #define FACTOR 3
        int main() { Settings settings; finish<<<1, 1>>>(settings.host.data()); })";
    SweepRun run = sweep(source, R"x(variants = [""]
        [[kernel]]
        name = "k"
        source = "k.cu"
        grid = 1
        block = 1
        params = { real = "float" }
        defines = { T = "sizeof(\"$HOME, `id`\")" }
        args = [{ name = "y", type = "f32", shape = 1, role = "out" },
                { name = "taps", type = "f32", shape = 2, values = [1, 2], symbol = "taps" }]
        reference = { output = "y", expr = "6 + 1000 + 24 + 12" }
        tolerance = { max_ulp = 0, deterministic = true }
        launch = [{ entry = "scale<real, FACTOR>" }, { entry = "finish" }])x");
    EXPECT_EQ(run.rows.at(0).at("status"), "compile_error");
    EXPECT_THAT(run.rows.at(0).at("message"), HasSubstr("compiler = \"nvcc\""));
    run.again({"--compiler", "nvcc"});
    expect_all_ok(run);
    EXPECT_THAT(read_file(run.folder() / "journal.jsonl"), HasSubstr(nvcc_version()));
}

TEST_P(Nvcc, RunsCodeForAnOlderArchitectureAndRefusesANewer) {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        const SweepRun run = sweep("__global__ void k(float* y) { *y = __CUDA_ARCH__; }",
                                   config_expecting("800", "compiler = \"" + compiler + "\"",
                                                    R"(["-arch=sm_80", "-arch=sm_120",
                "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=[sm_80,compute_80]"])"));
        ASSERT_EQ(run.rows.size(), 3) << run.finished.err;
        EXPECT_EQ(run.rows[0].at("status"), "ok") << run.rows[0].at("message");
        EXPECT_EQ(run.rows[0].at("message").find("sm_80") != std::string::npos, GetParam() == "emulator");
        EXPECT_EQ(run.rows[1].at("status"), "unsupported");
        EXPECT_EQ(run.rows[2].at("code_id"), run.rows[0].at("code_id"));
    }
}

TEST_P(Nvcc, BlameFindsTheLine) {
    const Finished finished =
        flagsweep({"blame", project_path("tests/cases/blame/wave.toml"), "--variant", "use_fast_math",
                   "--compiler", "nvcc", "--backend", GetParam(), "--out", files.path()});
    ASSERT_EQ(finished.status, 0) << finished.out << finished.err;
    const Record culprit = only(read_csv(files.path() / "blame.csv"), {});
    EXPECT_EQ(culprit.at("source"), "float phase = sinf(t[i]);  // to blame: t is large");
    EXPECT_EQ(culprit.at("mixes_reproduce"), "true");
}

class NvccProject : public testing::Test {
protected:
    SweepRun sweep(const std::string& source, const std::string& config) const {
        files.write("k.cu", source);
        return {files.write("k.toml", "compiler = \"nvcc\"\n" + config), "emulator"};
    }

    ScratchFolder files;
};
using SlowNvccProject = NvccProject;

TEST_F(SlowNvccProject, InitReadsTheFileAsNvccDoes) {
    const auto source = files.write("k.cu", R"(#include <string>
        struct Gain { float a; int n; };
        template <class T> __global__ void __launch_bounds__(64) k(Gain g, const T* x, T* y) {
            y[threadIdx.x] = x[threadIdx.x] / 3;
        })");
    const Finished init = flagsweep({"init", source, "--compiler", "nvcc"});
    for (const char* part :
         {"compiler = \"nvcc\"", "entry = \"k<T>\"", "block = 64", "name = \"a\"", "\"promote\""})
        EXPECT_THAT(init.out, HasSubstr(part)) << init.err;
}

TEST_F(SlowNvccProject, PromoteIsRefusedWhereTheCompilersReadTheFileDifferently) {
    const std::string source = R"(__global__ void k(float* y) {
        #if defined(_OPENMP) && DIFFERS
        *y = 1 / 7.0f;
        #else
        *y = 1 / 3.0f;
        #endif
        })";
    const SweepRun run = sweep(
        source, replace_all(config_expecting("0", "defines = { DIFFERS = [0, 1] }\noptions = ['-fopenmp']"),
                            R"(output = "y", expr = "0")", R"(op = "promote")"));
    EXPECT_NEAR(number(run.rows.at(0), "rel_l2_err"), 2.98e-8, 1e-10);
    EXPECT_EQ(run.rows.at(1).at("rel_l2_err"), "");
    EXPECT_THAT(run.rows.at(1).at("message"), HasSubstr("makes other arithmetic of 'k' than nvcc does"));
}

TEST_F(SlowNvccProject, MistakesAreNamedWithTheirLines) {
    const auto message = [&](const std::string& source) {
        return replace_all(sweep(source, config_expecting("1", "")).rows.at(0).at("message"),
                           files.path().string() + "/", "");
    };
    EXPECT_EQ(message("\n#include \"none.h\""),
              "k.cu:2: none.h: No such file or directory; add its folder to include_dirs");
    EXPECT_EQ(message("\n__global__ void k(float* y) { *y = z; }"), "k.cu:2: identifier \"z\" is undefined");
    EXPECT_THAT(message("__global__ void other() {}"), HasSubstr("no kernel named 'k'; the file has other"));
    EXPECT_THAT(message("__global__ void k(double* y) {}"), HasSubstr("but kernel 'k' takes 'double*'"));
}

TEST_F(NvccProject, OptionsFromTheEnvironmentCount) {
    const ScopedVariable flags("NVCC_APPEND_FLAGS", "-DVALUE=5 -ftz=true -Xcompiler -fopenmp");
    const SweepRun run =
        sweep("__global__ void k(float* y) { *y = VALUE + (_OPENMP > 0); }", config_expecting("6", ""));
    expect_all_ok(run);
    EXPECT_EQ(run.rows.at(0).at("ftz"), "true");
}

TEST_F(NvccProject, AMissingNvccIsAnErrorOfTheMachine) {
    EXPECT_THAT(flagsweep({"doctor"}).out, HasSubstr(nvcc_version()));
    const ScopedVariable compiler("CUDACXX", files.path() / "nvcc");
    files.write("k.cu", "");
    const Finished finished =
        flagsweep({"plan", files.write("k.toml", config_expecting("1", "")), "--compiler", "nvcc"});
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.err, HasSubstr("nvcc was not found"));
}

TEST_F(NvccProject, CompileWithBuildsTheSameProgram) {
    create_directory(files.path() / "my headers");
    files.write("my headers/pair.h",
                "template <class T, int N> struct Pair { static constexpr T value = N; };");
    files.write("k.cu", "#include <pair.h>\n__global__ void k(float* y) { *y = P::value * A + sizeof(S); }");
    const std::string keys = R"(include_dirs = ["my headers"]
        defines = { P = "Pair<int,4>", S = "\"a,b\"" })";
    const SweepRun run(files.write("k.toml", config_expecting("12", keys, R"(["-DB,A=2 -fmad=false"])")),
                       "emulator");
    expect_all_ok(run);
    const std::string command = replace_all(run.rows.at(0).at("compile_with"), "nvcc ", "\"$0\" ");
    const auto [succeeded, log] =
        ToolFolder().run({"/bin/sh", "-c", command + " -ptx \"$1\" -o \"$2\"", find_nvcc(),
                          files.path() / "k.cu", files.path() / "k.ptx"});
    ASSERT_TRUE(succeeded) << command << log;
    const SweepRun again(files.write("p.toml", replace_all(config_expecting("12", ""), "k.cu", "k.ptx")),
                         "emulator");
    expect_all_ok(again);
    EXPECT_EQ(again.rows.at(0).at("result_id"), run.rows.at(0).at("result_id"));
}

}  // namespace
}  // namespace flagsweep::test

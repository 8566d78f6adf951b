#include <fmt/format.h>

#include <random>

#include "cli/sample_kernels.hpp"
#include "support/product.hpp"
#include "toolchain/words.hpp"

namespace flagsweep::test {
namespace {

using ::testing::ContainsRegex;

struct Computation {
    std::string code;     // of `a`, `b` and `c`
    std::string formula;  // of the same
};

class Shadow : public OnBackend {
protected:
    /// Each computation fills an output of its own, which is judged by its formula and by its shadow.
    void expect_as_formulas(const std::string& type, const std::string& config_type,
                            const std::vector<Computation>& computations, const std::string& top = "") const {
        std::string parameters;
        std::string body;
        std::string args;
        std::string formulas;
        for (const char* input : {"a", "b", "c"})
            args += fmt::format("{{ name = '{}', type = '{}', shape = 64, init = 'uniform(0.1, 0.9)' }},\n",
                                input, config_type);
        for (std::size_t index = 0; index < computations.size(); ++index) {
            parameters += fmt::format(", T* y{}_", index);
            body += fmt::format("y{}_[threadIdx.x] = {};\n", index, computations[index].code);
            args += fmt::format("{{ name = 'y{}_', type = '{}', shape = 64, role = 'out' }},\n", index,
                                config_type);
            formulas +=
                fmt::format("{{ output = 'y{}_', expr = '{}' }},\n", index, computations[index].formula);
        }
        const std::string source =
            fmt::format(R"({}
using T = {};
__device__ __noinline__ T through_a_call(T x) {{ T kept[4]; kept[blockIdx.x] = x; return kept[blockIdx.y]; }}
__device__ T through_shared(T x) {{ __shared__ T s[64]; s[63 - threadIdx.x] = x; __syncthreads(); x = s[63 - threadIdx.x]; __syncthreads(); return x; }}
__device__ T through_lanes(T x) {{ return __shfl_xor_sync(~0u, __shfl_xor_sync(~0u, x, 5), 5); }}
__global__ void k(const T* a_, const T* b_, const T* c_{}) {{
const T a = a_[threadIdx.x], b = b_[threadIdx.x], c = c_[threadIdx.x];
{}}})",
                        type.starts_with("__") ? "#include <cuda_bf16.h>\n#include <cuda_fp16.h>" : "", type,
                        parameters, body);
        const std::string table =
            "[[kernel]]\nentry = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 64\nargs = [" + args + "]\n";
        const SweepRun run = sweep(source, top + "variants = ['', '-use_fast_math']\n" + table +
                                               "name = 'exact'\nreference = [" + formulas + "]\n" + table +
                                               "name = 'shadow'\nreference = { op = 'shadow' }\n");
        ASSERT_EQ(run.rows.size(), 4 * computations.size()) << run.finished.err;
        for (const Record& exact : select(run.rows, {{"kernel", "exact"}})) {
            const Record shadow = run.row(
                {{"kernel", "shadow"}, {"output", exact.at("output")}, {"variant", exact.at("variant")}});
            const double error = number(exact, "rel_l2_err");
            EXPECT_NEAR(number(shadow, "rel_l2_err"), error, 0.01 * error)
                << type << ": " << computations.at(std::stoul(exact.at("output").substr(1))).code << ' '
                << shadow.at("message");
        }
    }

    /// Positive, so that roots and quotients are defined. Each operation is on a way through the machine.
    static Computation random_computation(std::mt19937& random, int depth) {
        if (depth == 0) {
            const std::string input(1, "abc"[random() % 3]);
            return {input, input};
        }
        const Computation left = random_computation(random, depth - 1);
        const Computation right = random_computation(random, static_cast<int>(random() % depth));
        const char operation = "+*/"[random() % 3];
        const char* way = std::array{"", "through_a_call", "through_shared", "through_lanes"}[random() % 4];
        return {fmt::format("{}({} {} {})", way, left.code, operation, right.code),
                fmt::format("({} {} {})", left.formula, operation, right.formula)};
    }

    static std::vector<Computation> library_calls(const std::string& suffix) {
        std::vector<Computation> calls;
        for (const std::string& name : split_at("exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt sin cos "
                                                "tan asin acos atan sinh cosh tanh erf erfc",
                                                " "))
            calls.push_back({name + suffix + "(a * b)", name + "(a * b)"});
        for (const std::string name : {"pow", "atan2", "hypot"})
            calls.push_back({name + suffix + "(a * b, c)", name + "(a * b, c)"});
        return calls;
    }
};

TEST_P(Shadow, RandomArithmeticAgreesWithItsFormulaInEveryType) {
    std::mt19937 random(15);
    for (const auto& [type, config_type] : std::map<std::string, std::string>{
             {"float", "f32"}, {"double", "f64"}, {"__half", "f16"}, {"__nv_bfloat16", "bf16"}}) {
        std::vector<Computation> computations(6);
        for (Computation& computation : computations) computation = random_computation(random, 3);
        expect_as_formulas(type, config_type, computations);
    }
}

TEST_P(Shadow, TheLibrarysFunctionsAreTrueAndNotTheirPolynomials) {
    expect_as_formulas("float", "f32", library_calls("f"));
    expect_as_formulas("double", "f64", library_calls(""));
    expect_as_formulas("float", "f32",
                       {{"__expf(a)", "exp(a)"}, {"__sinf(a)", "sin(a)"}, {"__fdividef(a, b)", "a / b"}});
    expect_as_formulas("__half", "f16",
                       {{"hexp(a)", "exp(a)"}, {"hlog(a)", "log(a)"}, {"hsqrt(a)", "sqrt(a)"}});
}

TEST_P(Shadow, SoTheyAreWhereOnlyAnOptionNamesThem) {
    const std::string table = "entry = 'k'\noptions = ['-DFUNCTION=erff']\n";
    const SweepRun run = sweep(
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = FUNCTION(x[threadIdx.x]); }",
        "variants = ['']\n" + kernel_table("exact", table + "reference = { output = 'y', expr = 'erf(x)' }") +
            kernel_table("shadow", table + "reference = { op = 'shadow' }"));
    EXPECT_NEAR(number(run.row({{"kernel", "shadow"}}), "rel_l2_err") /
                    number(run.row({{"kernel", "exact"}}), "rel_l2_err"),
                1, 0.01);
}

TEST_P(Shadow, SoTheyAreUnderNvcc) {
    expect_as_formulas("double", "f64", {{"exp(a * b)", "exp(a * b)"}, {"pow(a, b)", "pow(a, b)"}},
                       "compiler = 'nvcc'\n");
}

TEST_P(Shadow, ItLastsThroughAtomicsAndLaunches) {
    const std::string table = R"toml([[kernel]]
source = "k.cu"
grid = 4
block = 64
args = [
  { name = "x", type = "f64", shape = 256, init = "uniform(1, 2)" },
  { name = "total", type = "f64", shape = 1, role = "scratch" },
  { name = "y", type = "f64", shape = 256, role = "out" },
]
launch = [{ entry = "add", args = ["x", "total"], grid = 1, block = 1 }, { entry = "scale", args = ["x", "total", "y"] }]
)toml";
    const SweepRun run = sweep(R"(
__global__ void add(const double* x, double* total) { for (int i = 0; i < 256; ++i) atomicAdd(total, x[i] * x[i]); }
__global__ void scale(const double* x, const double* total, double* y) { int i = blockIdx.x * 64 + threadIdx.x; y[i] = x[i] / *total; })",
                               "variants = ['']\n" + table +
                                   "name = 'exact'\nreference = { output = 'y', expr = 'x / sum(x * x)' }\n" +
                                   table + "name = 'shadow'\nreference = { op = 'shadow' }\n");
    const Record shadow = run.row({{"kernel", "shadow"}});
    EXPECT_EQ(shadow.at("reference"), "shadow (double-double)");
    EXPECT_NEAR(number(shadow, "rel_l2_err") / number(run.row({{"kernel", "exact"}}), "rel_l2_err"), 1, 0.01);
}

TEST_P(Shadow, ItSaysWhereItWouldBranchOtherwiseAndWhereItLostTrack) {
    const std::string shadow = "reference = { op = 'shadow' }";
    const SweepRun run = sweep(R"(
__global__ void branches(const float* x, float* y) { float v = x[threadIdx.x]; y[threadIdx.x] = v + 1e-9f > v ? 1 : 2; }
__global__ void tears(const float* x, float* y) { y[threadIdx.x] = __int_as_float(__float_as_int(x[threadIdx.x] / 3) + 77); }
__global__ void flips(const float* x, float* y) { y[threadIdx.x] = __int_as_float(__float_as_int(x[threadIdx.x] / 3) ^ 1 << 31); })",
                               "variants = ['']\n" + kernel_table("branches", shadow) +
                                   kernel_table("tears", shadow) + kernel_table("flips", shadow));
    EXPECT_THAT(run.row({{"kernel", "branches"}}).at("message"),
                ContainsRegex("would have taken another 64 times.*k.cu:2"));
    EXPECT_THAT(run.row({{"kernel", "tears"}}).at("message"), ContainsRegex("lost track.*k.cu:3"));
    EXPECT_EQ(run.row({{"kernel", "tears"}}).at("reference"), "shadow (f64, in part)");
    EXPECT_EQ(run.row({{"kernel", "flips"}}).at("reference"), "shadow (f64)");
    EXPECT_GT(number(run.row({{"kernel", "flips"}}), "rel_l2_err"), 1e-8);
}

TEST_P(Shadow, OneUlpOfTheInputsIsAYardstickForChaos) {
    const std::string perturbed = "libraries = ['perturbed']";
    const SweepRun run = sweep(R"(
__global__ void chaos(const float* x, float* y) {
    float v = x[threadIdx.x] / 3;
    for (int step = 0; step < 200; ++step) v = 3.9f * (v - v * v);
    y[threadIdx.x] = v;
}
__global__ void calm(const float* x, float* y) { y[threadIdx.x] = sinf(x[threadIdx.x] / 1024); })",
                               "variants = ['', '-fmad=false', '-use_fast_math']\n" +
                                   kernel_table("chaos", perturbed) + kernel_table("calm", perturbed));
    EXPECT_EQ(run.row({{"kernel", "calm"}, {"variant", "perturbed"}}).at("kind"), "library");
    EXPECT_LE(number(run.row({{"kernel", "calm"}, {"variant", "perturbed"}}), "diff_max_ulp"), 3);
    EXPECT_GT(number(run.row({{"kernel", "chaos"}, {"variant", "fmad=false"}}), "diff_rel_l2_err"), 0.1);
    EXPECT_THAT(run.finished.out, ContainsRegex("use_fast_math\\s+are\\s+harmless"));
    EXPECT_THAT(run.finished.out,
                ContainsRegex("use_fast_math\\s+moves\\s+it\\s+[0-9.e+]+\\s+times\\s+as\\s+far"));
    EXPECT_THAT(run.table("diagnoses.csv"), ::testing::IsEmpty());
}

ON_BOTH_BACKENDS(Shadow);

}  // namespace
}  // namespace flagsweep::test

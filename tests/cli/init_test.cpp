#include "support/product.hpp"

namespace flagsweep {
namespace {

using test::number;
using testing::HasSubstr;

constexpr const char* two_variants = "variants = [\"\", \"-use_fast_math\"]\n";

class Init : public test::OnBackend {
protected:
    /// Runs what `init` prints, unedited but for the number of variants.
    void expect_starter_runs(const std::filesystem::path& source, std::size_t outputs) {
        const auto printed = test::flagsweep({"init", source});
        ASSERT_EQ(printed.status, 0) << printed.err;
        const test::SweepRun run(files.write("starter.toml", two_variants + printed.out), GetParam());
        ASSERT_EQ(run.finished.status, 0) << printed.out << run.finished.out << run.finished.err;
        EXPECT_EQ(run.rows.size(), 2 * outputs) << printed.out;
        for (const auto& row : run.rows) EXPECT_LT(number(row, "rel_l2_err"), 1e-5) << printed.out;
    }
};

TEST_P(Init, TheSampleProgramsConfigRuns) {
    expect_starter_runs(test::project_path("tests/cases/program/filter.cu"), 1);
}

TEST_P(Init, TheConfigOfABlockToARowRuns) {
    expect_starter_runs(test::project_path("tests/cases/exact/softmax.cu"), 1);
}

TEST_P(Init, ConfigsOfEveryShapeRun) {
    expect_starter_runs(files.write("shapes.cu", R"(
        struct Body { float3 position; float mass; };
        struct View { const float* data; int size; float weights[2]; };
        enum Mode { add, subtract };
        __global__ void product(int m, int n, int k, const float* a, const float* b, float* c) {
            int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
            float sum = 0;
            for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
            if (row < m && col < n) c[row * n + col] = sum;
        }
        template <class T, bool twice>
        __global__ void pull(const Body* bodies, View view, float2 origin, Mode mode, T* force) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < view.size && mode == add)
                force[i] = (twice ? 2 : 1) * bodies[i].mass * view.data[i] * view.weights[1] + origin.y;
        }
        __global__ void total(const float4* x, const int* index, float* sum) {
            extern __shared__ float part[];
            part[threadIdx.x] = x[index[threadIdx.x]].w * SCALE;
            __syncthreads();
            if (threadIdx.x == 0) atomicAdd(sum, part[1]);
        })"),
                        3);
}

TEST_P(Init, PromotionAgreesWithTheFormula) {
    const auto error_against = [&](const std::string& reference) {
        const auto run = sweep(R"(
            __global__ void k(const float* x, float a, float* y) {
                y[threadIdx.x] = __expf(-a * x[threadIdx.x]) / sqrtf(0.25f + x[threadIdx.x]);
            })",
                               std::string(two_variants) + R"x(
            [[kernel]]
            name = "k"
            source = "k.cu"
            grid = 1
            block = 256
            args = [
              { name = "x", type = "f32", shape = 256, init = "uniform(0, 9)" },
              { name = "a", type = "f32", value = 0.1 },
              { name = "y", type = "f32", shape = 256, role = "out" },
            ]
            reference = )x" + reference);
        return number(run.row({{"variant", "default"}}), "mean_ulp");
    };
    const double exact = error_against(R"x({ output = "y", expr = "exp(-a * x) / sqrt(0.25 + x)" })x");
    EXPECT_GT(exact, 0.1);
    EXPECT_NEAR(error_against(R"({ op = "promote" })"), exact, 1e-6);
}

ON_BOTH_BACKENDS(Init);

TEST(InitUsage, AWrongKernelIsBadInput) {
    const auto printed =
        test::flagsweep({"init", test::project_path("tests/cases/program/filter.cu"), "--kernel", "scael"});
    EXPECT_EQ(printed.status, 2);
    EXPECT_THAT(printed.err, HasSubstr("did you mean 'scale'?"));
}

}  // namespace
}  // namespace flagsweep

#include <fmt/core.h>

#include "base/files.hpp"
#include "projects.hpp"

namespace flagsweep::test {
namespace {

class TracedMatrices : public ::testing::Test {
protected:
    /// A kernel of tests/cases/ml/traced.cu.
    static std::string product(const std::string& name, const std::string& type, const std::string& forms,
                               const std::string& reference, const std::string& init = "uniform(-1, 1)") {
        return fmt::format(R"toml(
            [[kernel]]
            name = "{0}"
            source = "{1}"
            entry = "{2}"
            params = {{ which = {3} }}
            grid = 1
            block = 32
            args = [{{ name = "form", type = "i32", value = "which" }},
                    {{ name = "A", type = "{4}", shape = [32, 32], init = "{5}" }},
                    {{ name = "B", type = "{4}", shape = [32, 32], init = "{5}" }},
                    {{ name = "C", type = "{4}", shape = [32, 32], role = "out" }},
                    {{ name = "spare", type = "{4}", shape = 1024, role = "scratch" }}]
            {6})toml",
                           name, project_path("tests/cases/ml/traced.cu").string(),
                           type == "f64" ? "product_f64" : "product", forms, type, init, reference);
    }

    std::filesystem::path config(const std::string& kernels) const {
        return files.write("k.toml", "variants = ['']\n" + kernels);
    }

    /// The lines of trace.csv for the product itself.
    std::vector<Record> traced_products(const std::string& form, const std::string& init) const {
        const Finished finished = flagsweep(
            {"trace", config(product("k", "f32", form, "", init)), "--out", files.path() / "trace"});
        EXPECT_EQ(finished.status, 0) << finished.err;
        std::vector<Record> lines = read_csv(files.path() / "trace/trace.csv");
        std::erase_if(lines, [](const Record& line) {
            return line.at("source").find("mma_sync") == std::string::npos;
        });
        return lines;
    }

    /// One warp runs `body`, which has `x` and may write `y`.
    SweepRun run_warp(const std::string& body, const std::string& y, const std::string& keys = "") const {
        files.write("k.cu",
                    "#include <mma.h>\n#include <cuda_fp8.h>\nusing namespace nvcuda::wmma;\n"
                    "__global__ void k(const float* x, void* y) {\n" +
                        body + "}");
        return {config(fmt::format(R"toml([[kernel]]
            name = "k"
            source = "k.cu"
            grid = 1
            block = 32
            args = [{{ name = "x", type = "f32", shape = 32, init = "uniform(1, 2)" }}, {{ name = "y", {}, role = "out" }}]
            {})toml",
                                   y, keys)),
                "emulator"};
    }

    /// Adds `steps` products of constant matrices to an accumulator, on line 6.
    SweepRun run_sum(const std::string& factor, const std::string& sum, const std::string& type,
                     const std::string& value, int steps) const {
        return run_warp(
            fmt::format(
                R"(fragment<matrix_a, 16, 16, 16, {0}, row_major> a; fragment<matrix_b, 16, 16, 16, {0}, col_major> b; fragment<accumulator, 16, 16, 16, {1}> c; fill_fragment(a, {2}); fill_fragment(b, {2}); fill_fragment(c, 0);
            for (int i = 0; i < {3}; ++i) mma_sync(c, a, b, c);
            store_matrix_sync(({1}*)y, c, 16, mem_row_major);)",
                factor, sum, value, steps),
            fmt::format("type = '{}', shape = 256", type));
    }

    ScratchFolder files;
};

TEST_F(TracedMatrices, TheShadowFindsTheTrueProduct) {
    std::string kernels;
    for (const auto& [type, forms] : {std::pair{"f32", "[0, 1, 2, 3, 4, 5]"}, {"f64", "0"}})
        kernels += product(fmt::format("shadow_{}", type), type, forms, "reference = { op = 'shadow' }") +
                   product(fmt::format("exact_{}", type), type, forms,
                           "reference = { op = 'gemm', a = 'A', b = 'B', c = 'C' }\nlibraries = []");
    const SweepRun run(config(kernels), "emulator");
    expect_all_ok(run);
    EXPECT_THAT(run.table("diagnoses.csv"), ::testing::IsEmpty());
    EXPECT_THAT(run.finished.out, HasSubstr("C is only as accurate as"));
    EXPECT_THAT(run.finished.out, ::testing::Not(HasSubstr("is off already")));
    ASSERT_EQ(run.rows.size(), 14);
    for (const std::string type : {"f32", "f64"}) {
        const auto shadows = select(run.rows, {{"kernel", "shadow_" + type}});
        const auto exacts = select(run.rows, {{"kernel", "exact_" + type}});
        for (std::size_t form = 0; form < shadows.size(); ++form) {
            const Record& shadow = shadows[form];
            const double exact = number(exacts.at(form), "rel_l2_err");
            EXPECT_LT(exact, 0.01) << shadow.at("case");
            EXPECT_NEAR(number(shadow, "rel_l2_err") / exact, 1, 0.001) << shadow.at("case");
        }
    }
}

TEST_F(TracedMatrices, Tf32InputsAreToldFromTheAccumulator) {
    const auto share = [](const std::vector<Record>& lines, const char* part) {
        const auto found = select(lines, {{"part", part}});
        return found.empty() ? 0 : number(found.front(), "error_share");
    };
    const auto full = traced_products("3", "uniform(-1, 1)");
    EXPECT_GT(share(full, "tf32 inputs"), 0.999);
    EXPECT_NEAR(number(only(full, {{"part", "tf32 inputs"}}), "bits_lost"), 13, 0.5);
    const auto already_short = traced_products("3", "floor(uniform(0, 2048)) / 2048");
    EXPECT_EQ(share(already_short, "tf32 inputs"), 0);
    EXPECT_EQ(share(already_short, "accumulator"), 1);
}

using SlowTracedMatrices = TracedMatrices;

TEST_F(SlowTracedMatrices, AnAccumulatorThatFailsIsNamed) {
    const auto expect_cause = [](const SweepRun& run, const std::string& cause) {
        const Record found = only(run.table("diagnoses.csv"), {{"cause", cause}});
        EXPECT_THAT(found.at("evidence"), HasSubstr("k.cu:6"));
    };
    expect_cause(run_sum("half", "half", "f16", "half(16)", 20), "nonfinite");
    expect_cause(run_sum("half", "half", "f16", "half(0.25)", 2500), "absorption");
    expect_cause(run_sum("unsigned char", "int", "i32", "255", 2100), "integer_overflow");
}

TEST_F(TracedMatrices, ARacingLoadCountsOnlyIfItsValueIsUsed) {
    files.write("k.cu", R"(__global__ void k(int used, int* y) {
        __shared__ __align__(16) int tile[64];
        const int t = threadIdx.x;
        tile[t] = t;
        __syncthreads();
        int early;
        asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(early)
                     : "r"((unsigned)__cvta_generic_to_shared(tile + (t / 32 ^ 1) * 32 + t % 8 * 4)) : "memory");
        tile[t] = -1 - t;
        __syncthreads();
        y[t] = tile[63 - t] + (used ? early : 0);
    })");
    const SweepRun run(config(R"([[kernel]]
        name = "k"
        source = "k.cu"
        params = { uses = [0, 1] }
        grid = 1
        block = 64
        args = [{ name = "used", type = "i32", value = "uses" }, { name = "y", type = "i32", shape = 64, role = "out" }])"),
                       "emulator");
    EXPECT_THAT(only(run.table("diagnoses.csv"), {{"cause", "race"}}).at("case"), HasSubstr("uses=1"));
}

TEST_F(TracedMatrices, TheShadowAdmitsThatFp8EndsIt) {
    const SweepRun run = run_warp("((__nv_fp8_e4m3*)y)[threadIdx.x] = __nv_fp8_e4m3(x[threadIdx.x]);",
                                  "type = 'e4m3', shape = 32", "reference = { op = 'shadow' }");
    EXPECT_EQ(number(run.rows.at(0), "max_abs_err"), 0);
    EXPECT_THAT(run.rows.at(0).at("message"), HasSubstr("rounded to fp8, which has no shadow"));
}

}  // namespace
}  // namespace flagsweep::test

#include <fmt/core.h>

#include "support/product.hpp"

namespace flagsweep::test {
namespace {

class Libraries : public OnBackend {};

std::string operand(const char* name, const char* shape, const std::string& more = "") {
    return fmt::format("{{ name = '{}', type = 'real', shape = {}, init = 'uniform(1, 2)'{} }},\n", name,
                       shape, more);
}

std::string library_kernel(int number, const std::string& arguments, const std::string& reference) {
    return fmt::format(
        "[[kernel]]\nname = 'k{}'\nparams = {{ real = ['f32', 'f64'] }}\nargs = [\n{}]\nreference = {{ {} "
        "}}\n"
        "libraries = ['cublas', 'blis', 'serial']\n",
        number, arguments, reference);
}

TEST_P(Libraries, AgreeWithTheReferenceInEveryLayout) {
    const std::string inout = ", role = 'inout'";
    const std::string result = "{ name = 'r', type = 'real', shape = 1, role = 'out' }";
    std::string config;
    int kernels = 0;
    for (int bits = 0; bits < 32; ++bits) {
        const auto layout = [&](int bit) {
            return std::string((bits & bit) != 0 ? ", layout = 'col', ld = 9" : ", ld = 8");
        };
        const bool trans_a = (bits & 1) != 0;
        const bool other = (bits & 4) != 0;
        config += library_kernel(
            ++kernels,
            operand("a", trans_a ? "[7, 3]" : "[3, 7]", layout(2)) +
                operand("b", other ? "[5, 7]" : "[7, 5]", layout(8)) +
                operand("c", "[3, 5]", layout(16) + inout),
            fmt::format(
                "op = 'gemm', a = 'a', b = 'b', c = 'c', alpha = 2, beta = 0.5, trans_a = {}, trans_b = {}",
                trans_a, other));
        if (bits >= 8) continue;
        config +=
            library_kernel(++kernels,
                           operand("a", trans_a ? "[7, 3]" : "[3, 7]", layout(2)) + operand("x", "7") +
                               operand("y", "3", inout),
                           fmt::format("op = 'gemv', a = 'a', x = 'x', y = 'y', beta = {}, trans_a = {}",
                                       other ? 3 : 0, trans_a));
        config += library_kernel(++kernels, operand("a", "[4, 4]", layout(2)) + operand("x", "4", inout),
                                 fmt::format("op = 'trsv', a = 'a', x = 'x', uplo = '{}', trans_a = {}",
                                             other ? "upper" : "lower", trans_a));
    }
    config += library_kernel(++kernels, operand("x", "9") + operand("y", "9", inout),
                             "op = 'axpy', alpha = 3, x = 'x', y = 'y'");
    config += library_kernel(++kernels, operand("x", "9") + operand("y", "9") + result,
                             "op = 'dot', x = 'x', y = 'y', result = 'r'");
    config += library_kernel(++kernels, operand("x", "9") + result, "op = 'nrm2', x = 'x', result = 'r'");
    config += library_kernel(++kernels, operand("x", "9") + result, "op = 'asum', x = 'x', result = 'r'");

    const SweepRun run = sweep("", config);
    EXPECT_EQ(run.rows.size(), kernels * 2U * (GetParam() == "gpu" ? 3 : 2));
    for (const Record& row : run.rows) {
        EXPECT_LT(number(row, "rel_l2_err"), row.at("param.real") == "f32" ? 1e-5 : 1e-14)
            << row.at("case") << ' ' << row.at("variant");
        EXPECT_GT(number(row, "gflops"), 0);
    }
}

ON_BOTH_BACKENDS(Libraries);

TEST(GpuLibraries, Tf32AndHalfTypesCostAccuracyWhateverTheEnvironmentSays) {
    SKIP_WITHOUT_GPU();
    const ScratchFolder files;
    const auto config = files.write("k.toml", R"toml(
[[kernel]]
name = "gemm"
cases = [{ real = "f32" }, { real = "f16" }, { real = "bf16" }]
args = [
  { name = "a", type = "real", shape = [512, 512], init = "uniform(-1, 1)" },
  { name = "b", type = "real", shape = [512, 512], init = "uniform(-1, 1)" },
  { name = "c", type = "real", shape = [512, 512], role = "out" },
]
reference = { op = "gemm", a = "a", b = "b", c = "c" }
libraries = ["cublas", "cublas_tf32"]
)toml");
    setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
    const SweepRun run(config, "gpu");
    unsetenv("NVIDIA_TF32_OVERRIDE");
    const auto error = [&](const char* real, const char* library) {
        return number(run.row({{"param.real", real}, {"variant", library}}), "rel_l2_err");
    };
    EXPECT_LT(error("f32", "cublas"), 1e-6);
    EXPECT_GT(error("f32", "cublas_tf32"), 1e-4);
    EXPECT_LT(error("f16", "cublas"), 0x1p-11);
    EXPECT_LT(error("bf16", "cublas"), 0x1p-8);
}

}  // namespace
}  // namespace flagsweep::test

#include "support/product.hpp"

namespace flagsweep::test {
namespace {

const std::string scale_source = R"(
__global__ void scale(int n, const float* x, float* y) {
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) y[i] = FORMULA;
}
)";

std::string scale_table(const std::string& size, const std::string& blocks, const std::string& reference) {
    return "[[kernel]]\nname = 'scale'\nsource = 'k.cu'\ngrid = 64\nblock = 'BLOCK'\nparams = { n = " + size +
           " }\ndefines = { BLOCK = " + blocks + " }\nreference = " + reference + R"toml(
args = [
  { name = "n", type = "i32", value = "n" },
  { name = "x", type = "f32", shape = "n", init = "uniform(1, 2)" },
  { name = "y", type = "f32", shape = "n", role = "out" },
]
)toml";
}

class Shortcuts : public OnBackend {};

/// Alone, on one thread and with no cache, a row shares no program, result, input or reference with another.
TEST_P(Shortcuts, ChangeNoNumber) {
    const std::string source = "#define FORMULA expf(x[i]) / x[i] + x[i] * x[i]\n" + scale_source;
    const std::string reference = "{ output = 'y', expr = 'exp(x) / x + x * x' }";
    const SweepRun whole = sweep(source, scale_table("300000", "[64, 128]", reference));
    for (const std::string options : {"-prec-sqrt=false", "-ftz=true", "-use_fast_math -fmad=false"}) {
        const SweepRun alone =
            sweep(source, "variants = ['" + options + "']\n" + scale_table("300000", "128", reference),
                  {"--no-cache", "--jobs", "1"});
        const Record plain = alone.row({});
        const Record quick = whole.row({{"variant", plain.at("variant")}, {"define.BLOCK", "128"}});
        for (const char* column :
             {"code_id", "result_id", "deterministic", "rel_l2_err", "max_abs_err", "max_rel_err", "max_ulp",
              "mean_ulp", "worst_index", "worst_value", "worst_reference", "registers"}) {
            EXPECT_NE(plain.at(column), "") << column;
            EXPECT_EQ(quick.at(column), plain.at(column)) << options << ' ' << column;
        }
    }
}

TEST_P(Shortcuts, BuffersLargerThanTheStagingMemoryArriveWhole) {
    const SweepRun run = sweep("#define FORMULA 2 * x[i]\n" + scale_source,
                               "variants = ['']\n[run]\ndeterminism_runs = 1\n" +
                                   scale_table("8400001", "256", "{ output = 'y', expr = '2 * x' }"),
                               {"--profile"});
    EXPECT_EQ(run.row({}).at("max_abs_err"), "0");
    EXPECT_EQ(run.row({}).at("nonfinite_mismatches"), "0");
    EXPECT_THAT(run.finished.err, ::testing::ContainsRegex("reading outputs +[0-9.]*[1-9]"));
}

ON_BOTH_BACKENDS(Shortcuts);

}  // namespace
}  // namespace flagsweep::test

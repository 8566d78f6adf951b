#include <fmt/format.h>

#include <cstring>

#include "data/data_file.hpp"
#include "support/product.hpp"

namespace flagsweep::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Arguments : public OnBackend {
protected:
    SweepRun run_of(const std::string& source, const std::string& keys,
                    const std::string& variants = "''") const {
        return sweep(
            source,
            fmt::format("variants = [{}]\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 4\n{}",
                        variants, keys),
            {"--save-outputs"});
    }

    static std::vector<double> values_of(const SweepRun& run, const std::string& output) {
        const std::string id = run.row({{"output", output}, {"variant", "default"}}).at("result_id");
        const Array saved = read_data_file({run.folder() / "outputs" / (id + ".npy"), {}, ElementType::f64},
                                           Sharing::this_process);
        return {saved.as<double>().begin(), saved.as<double>().end()};
    }

    std::string refusal_of(const std::string& keys) const {
        files.write("k.cu", "__global__ void k(float* y) {}");
        const Finished done = flagsweep(
            {"plan",
             files.write(
                 "k.toml",
                 "variants = ['']\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 4\n" + keys)});
        EXPECT_EQ(done.status, 2) << keys;
        return done.err;
    }

    const std::string particles =
        "struct P { float x; short cell; double v[2]; };\n"
        "__global__ void k(P* p) { P& q = p[threadIdx.x]; q.x += __sinf(0) + q.cell; q.v[1] = q.v[0] * q.x; "
        "}";
    const std::string y = "{ name = 'y', type = 'f32', shape = 4, role = 'out' }";
};

TEST_P(Arguments, APointerMayBeNull) {
    const SweepRun run = run_of(
        "struct S { const int* p; }; __global__ void k(const float* bias, S s, float* y) { y[threadIdx.x] = "
        "(bias ? 1 : 2) + (s.p ? 0 : 10); }",
        "args = [{ name = 'bias', type = 'f32', value = 'null' }, { name = 's', fields = [{ name = 'p', "
        "value = 'null' }] }, " +
            y + "]\nreference = { op = 'promote' }");
    EXPECT_EQ(run.finished.status, 0) << run.finished.out;
    EXPECT_THAT(values_of(run, "y"), Each(12));
}

TEST_P(Arguments, EachFieldOfAnArrayOfStructsIsAnOutput) {
    const SweepRun run = run_of(particles, R"(args = [{ name = 'p', shape = 4, role = 'inout', fields = [
  { name = 'x', type = 'f32', init = 'i + 0.5' }, { name = 'cell', type = 'i16', values = [1, 2, 3, 4] },
  { name = 'v', type = 'f64', shape = 2, init = '2', tolerance = { diff_count = 0 } }] }]
reference = { output = 'p.x', expr = 'p.x + p.cell' })");
    EXPECT_THAT(values_of(run, "p.x"), ElementsAre(1.5, 3.5, 5.5, 7.5));
    EXPECT_THAT(values_of(run, "p.cell"), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(values_of(run, "p.v"), ElementsAre(2, 3, 2, 7, 2, 11, 2, 15));
    EXPECT_EQ(run.row({{"output", "p.x"}}).at("max_ulp"), "0");
    EXPECT_EQ(run.row({{"output", "p.v"}}).at("tolerance_used"), "0");
}

TEST_P(Arguments, RecordsAreReadByTheirFieldsNames) {
    std::string header =
        "{'descr': [('v', '<f8', (2,)), ('shape', '|V3'), ('cell', '|i1'), ('x', '<f4')], 'fortran_order': "
        "False, 'shape': (4,), }\n";
    std::string file = std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header;
    for (int i = 0; i < 4; ++i) {
        const struct {
            double v[2];
            char gap[3];
            signed char cell;
            float x;
        } record{{1.0 + i, 0}, {}, 10, 0.5f};
        file.append(reinterpret_cast<const char*>(&record), sizeof record);
    }
    files.write("p.npy", file);
    const std::string fields =
        "fields = [{ name = 'x', type = 'f32' }, { name = 'cell', type = 'i16' }, { name = 'v', type = "
        "'f64', shape = 2 }]";
    EXPECT_THAT(values_of(run_of(particles,
                                 "args = [{ name = 'p', file = 'p.npy', role = 'inout', " + fields + " }]"),
                          "p.v"),
                ElementsAre(1, 10.5, 2, 21, 3, 31.5, 4, 42));
    EXPECT_THAT(refusal_of("args = [{ name = 'p', file = 'p.npy', role = 'inout', fields = [{ name = 'z', "
                           "type = 'f32' }] }]"),
                HasSubstr("has no field 'z'; it has v, shape, cell, x"));
}

TEST_P(Arguments, AStructOfFloatsIsPromotedByField) {
    const SweepRun run =
        run_of("struct P { float x, v; }; __global__ void k(P* p) { p[threadIdx.x].v /= p[threadIdx.x].x; }",
               "args = [{ name = 'p', shape = 4, role = 'inout', fields = [{ name = 'x', type = 'f32', init "
               "= '3' }, { name = 'v', type = 'f32', init = '1' }] }]\nreference = { op = 'promote' }");
    EXPECT_NEAR(number(run.row({{"output", "p.v"}}), "max_ulp"), 1.0 / 3, 1e-6);
}

TEST_P(Arguments, ATimeLoopHasSwapsCopiesAndItsStep) {
    const SweepRun run = run_of(
        "__global__ void k(const float* u, const float* v, float* u2, float* v2, int t, float dt) { int i = "
        "threadIdx.x; u2[i] = u[i] + t; v2[i] = v[i] + dt; }",
        R"(steps = 4
swap = [['u', 'u2'], ['v', 'v2']]
args = [{ name = 'u', type = 'f32', shape = 4, role = 'inout', init = 'i' }, { name = 'v', type = 'f32', shape = 4, role = 'inout', init = '0' },
  { name = 'u2', type = 'f32', shape = 4, role = 'scratch' }, { name = 'v2', type = 'f32', shape = 4, role = 'scratch' },
  { name = 't', type = 'i32', value = 'step' }, { name = 'dt', type = 'f32', value = '0.25 * t' }, { name = 'old', type = 'f32', shape = 4, role = 'out' }]
reference = { op = 'promote' }
launch = [{ copy = { from = 'u', to = 'old' } }, { args = ['u', 'v', 'u2', 'v2', 't', 'dt'] }])");
    EXPECT_THAT(values_of(run, "u"), ElementsAre(6, 7, 8, 9));
    EXPECT_THAT(values_of(run, "v"), Each(1.5));
    EXPECT_THAT(values_of(run, "old"), ElementsAre(3, 4, 5, 6));
    for (const Record& row : run.rows) EXPECT_EQ(row.at("max_ulp") + row.at("deterministic"), "0true");
}

TEST_P(Arguments, PointersLeadIntoBuffersAndLieInThem) {
    const SweepRun run = run_of(
        "__constant__ float scale[2]; __global__ void k(const float* const* rows, float* part) { "
        "part[threadIdx.x] = rows[threadIdx.x % 2][0] * scale[1]; }",
        R"(args = [{ name = 'pool', type = 'f32', shape = 16, init = 'i' },
  { name = 'rows', type = 'u64', shape = 2, init = '0', pointers = [{ at = 0, to = 'pool', offset = 8 }, { at = 8, to = 'pool', offset = 20 }] },
  { name = 'part', points_to = 'pool', offset = 32, type = 'f32', shape = 4, role = 'inout' }, { name = 'scale', symbol = 'scale', type = 'f32', values = [0, 0] }]
launch = [{ copy = { from = 'pool', from_offset = 4, to = 'scale', bytes = 4, rows = 2, from_pitch = 36 } }, { args = ['rows', 'part'] }])");
    EXPECT_THAT(values_of(run, "part"), ElementsAre(20, 50, 20, 50));
    EXPECT_EQ(run.row({}).at("deterministic"), "true");
}

TEST_P(Arguments, NothingReachesPastABuffer) {
    const std::string x = "args = [{ name = 'x', type = 'f32', shape = 2, init = '0' ";
    EXPECT_THAT(refusal_of(x + "}, " + y + "]\nlaunch = [{ copy = { from = 'x', to = 'y' } }, {}]"),
                AllOf(HasSubstr(".toml:8:"), HasSubstr("differ in size")));
    EXPECT_THAT(refusal_of(x + "}, " + y +
                           "]\nlaunch = [{ copy = { from = 'x', to = 'y', bytes = 8, rows = 2 } }, {}]"),
                HasSubstr("past the end of 'x'"));
    EXPECT_THAT(
        refusal_of(x +
                   "}, { name = 'y', points_to = 'x', offset = 4, type = 'f32', shape = 2, role = 'out' }]"),
        HasSubstr("'x' only 8 in all"));
    EXPECT_THAT(refusal_of(x + ", pointers = [{ at = 1, to = 'y' }] }, " + y + "]"),
                HasSubstr("a pointer's 'at'"));
    EXPECT_THAT(refusal_of(x + "}, " + y + "]\nswap = [['x', 'y'], ['y', 'x']]"),
                HasSubstr("names 'y' twice"));
}

TEST_P(Arguments, InitTakesTheFilesOwnLaunch) {
    const auto source = files.write("own.cu", R"(
struct P { float x; int cell; };
__device__ float result[96];
__global__ void k(P* p, const float* bias, int n, float a) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) result[i] = p[i].x += a + (bias ? 1 : 0); }
void go(P* p) { const int n = 90; dim3 block(32); k<<<(n + block.x - 1) / block.x, block>>>(p, nullptr, n, 0.25f); })");
    const std::string config = flagsweep({"init", source}).out;
    EXPECT_THAT(config,
                AllOf(HasSubstr("grid = 3\nblock = 32\n"), HasSubstr("{ n = 90 }"), HasSubstr("value = 0.25"),
                      HasSubstr("value = \"null\""), HasSubstr("flagsweep record")));
    const SweepRun run(files.write("own.toml", "variants = ['']\n" + config), GetParam());
    EXPECT_EQ(select(run.rows, {{"output", "result"}}).size() + select(run.rows, {{"output", "p.x"}}).size(),
              2U)
        << config << run.finished.err;
}

ON_BOTH_BACKENDS(Arguments);

}  // namespace
}  // namespace flagsweep::test

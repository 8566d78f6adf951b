#include "cases/toml/init/init.hpp"

#include "support/environment.hpp"
#include "support/support.hpp"

namespace flagsweep {
namespace {

using test::ScopedVariable;
using testing::HasSubstr;
using testing::Not;

std::string starter_for(const std::string& text, const std::string& entry = "") {
    const test::ScratchFolder folder;
    return starter_config(folder.write("k.cu", text), entry, {});
}

TEST(Starter, DescribesTheSampleProgram) {
    const auto file = test::project_path("tests/cases/program/filter.cu");
    EXPECT_THAT(starter_config(file, "", {}), testing::EndsWith(R"x(
entry = "dsp::scale<T, TAPS>"
params = { T = "float", TAPS = 4, length = 128 }  # a list of values runs each
grid = 1
block = 128
args = [
  { name = "taps", symbol = "taps", type = "f32", shape = 8, init = "uniform(0, 1)" },
  { name = "window", fields = [{ name = "length", type = "u32", value = "length" }, { name = "gain", type = "f32", value = 0.5 }] },  # Window
  { name = "x", type = "T", shape = "length", init = "uniform(0, 1)" },
  { name = "y", type = "T", shape = "length", role = "out" },
]
reference = { op = "promote" }  # the same kernel in f64
# tolerance = { rel_l2_err = 1e-5 }
)x"));
}

TEST(Starter, FindsMacrosRolesAndSharedMemory) {
    const std::string config = starter_for(R"(
        #ifndef STEPS
        #error define STEPS
        #endif
        __global__ void k(REAL* read, REAL* written, REAL* both, int n) {
            extern __shared__ REAL pool[];
            int i = blockIdx.x * BLOCK_SIZE + threadIdx.x;
            written[i] = read[i] * STEPS;
            both[i] += pool[0];
        })");
    EXPECT_THAT(config, HasSubstr(R"(defines = { STEPS = 16, REAL = "float", BLOCK_SIZE = 128 })"));
    EXPECT_THAT(config, HasSubstr("block = \"BLOCK_SIZE\"\ndynamic_shared_bytes"));
    EXPECT_THAT(config, HasSubstr(R"("read", type = "f32", shape = "n", init)"));
    EXPECT_THAT(config, HasSubstr(R"("written", type = "f32", shape = "n", role = "out" })"));
    EXPECT_THAT(config, HasSubstr(R"("both", type = "f32", shape = "n", role = "inout")"));
}

TEST(Starter, AnElementThatAReferenceNamesMayBeWritten) {
    const std::string config = starter_for(
        "__global__ void k(float* a, float* b) { float& x = a[0]; const float& y = b[0]; x += y; }");
    EXPECT_THAT(config, HasSubstr(R"("a", type = "f32", shape = "n", role = "inout")"));
    EXPECT_THAT(config, HasSubstr(R"("b", type = "f32", shape = "n", init)"));
}

TEST(Starter, FollowsPytorchsDispatchAndAccessors) {
    const ScopedVariable unseen("FLAGSWEEP_FIND_PYTORCH", "0");
    const std::string config = starter_for(R"(
        #include <torch/extension.h>
        #include <ATen/AccumulateType.h>
        template <typename T>
        __global__ void k(torch::PackedTensorAccessor32<T, 2> x, at::acc_type<T, true>* sum, T* y) {
            y[blockIdx.x] = sum[blockIdx.x] = x[blockIdx.x][x.size(1) - 1];
        }
        void launch(torch::Tensor x) {
            AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::ScalarType::BFloat16, x.scalar_type(), "k", [&] {
                k<scalar_t><<<1, 1>>>(x.packed_accessor32<scalar_t, 2>(), sums, y);
            });
        })");
    EXPECT_THAT(config, HasSubstr("name = \"k_f16\""));
    EXPECT_THAT(config, HasSubstr(R"(T = "at::BFloat16")"));
    EXPECT_THAT(config, HasSubstr(R"({ name = "x", type = "f16", shape = ["side", "side"], init)"));
    EXPECT_THAT(config, HasSubstr(R"({ name = "x_stride0", type = "i32", value = "side" })"));
    EXPECT_THAT(config,
                HasSubstr("# tolerance = { diff_rel_l2_err = 1e-5 }\n"
                          "# and in args, for the bf16 output y: tolerance = { diff_rel_l2_err = 1e-2 }"));
}

TEST(Starter, SuggestsATolerancePerType) {
    const std::string config = starter_for(R"(
        #include <cuda_fp8.h>
        __global__ void k(__nv_fp8x2_e4m3* y, int* count) { *y = {}; *count = 1; })");
    EXPECT_THAT(config, HasSubstr(R"("y", type = "__nv_fp8x2_e4m3")"));
    EXPECT_THAT(config, HasSubstr("# tolerance = { diff_rel_l2_err = 0.06 }\n"
                                  "# and in args, for the i32 output count: tolerance = { diff_count = 0 }"));
}

TEST(Starter, SaysTheSameOfKernelsTogetherAsOfEachAlone) {
    const test::ScratchFolder folder;
    const auto file = folder.write("k.cu", R"(
        #include <cuda_fp16.h>
        __device__ float bits(float x) { return __int_as_float(__float_as_int(x) + 1); }
        __global__ void plain(float* y) { *y = 1; }
        __global__ void punning(float* y) { *y = bits(*y); }
        __global__ void large(float* y) {
            __shared__ float tile[8192];
            tile[threadIdx.x] = *y;
            __syncthreads();
            *y = tile[blockIdx.x];
        }
        __global__ void wide(double* y) { *y = 1; }
        __global__ void narrow(const __half* x, float* y) { *y = *x + *x; }
        template <typename T, int N> __global__ void scaled(T* y) { *y *= N; })");
    const std::string together = starter_config(file, "", {});
    for (const char* entry : {"plain", "punning", "large", "wide", "narrow", "scaled"}) {
        const std::string alone = starter_config(file, entry, {});
        EXPECT_THAT(together, HasSubstr(alone.substr(alone.find("[[kernel]]"))));
    }
    EXPECT_THAT(together, HasSubstr("no longer fit"));
    EXPECT_THAT(together, HasSubstr("computes in f64 already"));
    EXPECT_THAT(together, HasSubstr("op = \"promote\""));
}

TEST(Starter, SaysWhyAKernelOrAReferenceIsLeftOut) {
    const std::string text =
        "__global__ void wide(double* y) { *y = 1; }\n__global__ void broken(float* y) { *y = f(1); }";
    const std::string config = starter_for(text);
    EXPECT_THAT(config, HasSubstr("computes in f64 already"));
    EXPECT_THAT(config, Not(HasSubstr("op = \"promote\"")));
    EXPECT_THAT(config, HasSubstr("# Kernel broken is left out: "));
    EXPECT_THAT(test::input_error_of([&] { starter_for(text, "wdie"); }), HasSubstr("did you mean 'wide'?"));
    EXPECT_THAT(test::input_error_of([] { starter_for("int main() {}"); }),
                HasSubstr("has no __global__ function"));
}

}  // namespace
}  // namespace flagsweep

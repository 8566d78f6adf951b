#include "search/searching.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

/// One kernel's body, on 256 elements, and its threads.
struct Shape {
    const char* name;
    int threads;
    const char* body;
    const char* doubt = "";
};

/// Probes hardly ever draw RARE, so only the code can show what happens there.
constexpr const char* preamble = R"(
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define RARE 0x1.00abcep0f
__device__ __noinline__ float apart(float x) { return logf(x); }
)";

std::vector<Record> searches_of(const std::vector<Shape>& shapes) {
    const ScratchFolder files;
    std::string source = preamble, config = "variants = ['', '-use_fast_math']\n";
    for (const Shape& shape : shapes) {
        source += fmt::format(
            "extern \"C\" __global__ void {}(int n, const float* x, const int* table, float* y) {{ {} }}\n",
            shape.name, shape.body);
        config += fmt::format(R"([[kernel]]
name = '{}'
source = 'k.cu'
grid = 1
block = {}
args = [{{ name = 'n', type = 'i32', value = 256 }},
        {{ name = 'x', type = 'f32', shape = 256, init = 'uniform(1, 1.0078125)' }},
        {{ name = 'table', type = 'i32', shape = 256, init = 'i' }},
        {{ name = 'y', type = 'f32', shape = 256, role = 'out' }}]
)",
                              shape.name, shape.threads);
    }
    files.write("k.cu", source);
    const SearchRun found(files.write("k.toml", config), "emulator", {"--tries", "65537"});
    EXPECT_EQ(found.finished.status, 0) << found.finished.err;
    return found.lines;
}

void expect_proofs(const std::vector<Shape>& shapes) {
    const std::vector<Record> lines = searches_of(shapes);
    for (const Shape& shape : shapes) {
        const Record line = only(lines, {{"kernel", shape.name}});
        EXPECT_EQ(line.at("status"), *shape.doubt == '\0' ? "proved" : "found") << line.at("summary");
        EXPECT_THAT(line.at("summary"), HasSubstr(shape.doubt)) << shape.name;
    }
}

TEST(Proof, NeedsCodeThatReadsOnlyAnElementsOwnInputs) {
    expect_proofs({
        {"strided", 32, "for (int i = I; i < n; i += blockDim.x * gridDim.x) y[i] = logf(x[i]);"},
        {"neighbour", 256, "y[I] = logf(x[I] + (x[I] == RARE) * x[I ^ 1]);", "may read more of 'x'"},
        {"position", 256, "y[I] = logf(x[I] == RARE && I == 77 ? 3 : x[I]);", "its own position"},
    });
}

TEST(SlowProof, HoldsForTheUsualFormsOfAnElementWiseKernel) {
    expect_proofs({
        {"bounded", 256, "if (I < n) y[I] = logf(x[I]);"},
        {"early_return", 256, "if (I >= n) return; y[I] = logf(x[I]);"},
        {"local_memory", 256, "y[I] = sinf(x[I]);"},
        {"called", 256, "y[I] = apart(x[I]);"},
        {"two_stores", 256, "if (x[I] > 1.004f) y[I] = logf(x[I]); else y[I] = expf(x[I]);"},
        {"iterated", 256, "float v = x[I]; while (v < 1.5f) v += logf(v + 0.1f); y[I] = v;"},
        {"vector", 64,
         "const float4 v = ((const float4*)x)[I];"
         "((float4*)y)[I] = make_float4(logf(v.x), logf(v.y), logf(v.z), logf(v.w));"},
        {"unrolled", 64, "for (int k = 0; k < 4; ++k) y[I + 64 * k] = sinf(x[I + 64 * k]);"},
    });
}

TEST(SlowProof, IsRefusedWhereARareInputBreaksThePattern) {
    expect_proofs({
        {"shuffled", 256,
         "const float next = __shfl_xor_sync(~0u, x[I], 1); y[I] = logf(x[I] == RARE ? next : x[I]);",
         "other threads"},
        {"tabled", 256, "y[I] = logf(x[I] == RARE ? table[I] + 1 : x[I]);", "no proof"},
        {"astray", 256, "y[I] = logf(x[x[I] == RARE ? 0 : I]);", "no proof"},
        {"one_block_of_threads", 256,
         "if (I < 128) y[I] = logf(x[I]); else y[I] = x[I] == RARE ? 9 : logf(x[I]);", "no proof"},
        {"one_part_of_a_vector", 64,
         "const float4 v = ((const float4*)x)[I];"
         "((float4*)y)[I] = make_float4(logf(v.x), logf(v.y), logf(v.z), v.w == RARE ? 9 : logf(v.w));",
         "other code for some elements"},
    });
}

TEST(SlowProof, CoversBothInputsOfSixteenBits) {
    const ScratchFolder files;
    const SearchRun found(
        write_kernel(files,
                     "#include <cuda_fp16.h>\n__global__ void k(const half* a, const half* b, float* y) {"
                     "y[I] = float(a[I]) / float(b[I]); }",
                     "-prec-div=false",
                     "args = [{ name = 'a', type = 'f16', shape = 64, init = 'uniform(1, 2)' },"
                     "{ name = 'b', type = 'f16', shape = 64, init = 'uniform(2, 3)' },"
                     "{ name = 'y', type = 'f32', shape = 64, role = 'out' }]"),
        "emulator", {});
    EXPECT_EQ(number(found.line({{"status", "proved"}}), "tries"), 1025 * 513);
}

}  // namespace
}  // namespace flagsweep::test

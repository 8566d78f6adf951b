#include "toolchain/building.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/source/standard_library.hpp"

namespace flagsweep {
namespace {

using testing::HasSubstr;

CompileRequest promoting(const std::string& text, const std::string& entry = "k") {
    auto request = test::request_for(text, {}, entry);
    request.promote = true;
    return request;
}

void expect_promoted(const std::string& f32_text, const std::string& f64_text) {
    EXPECT_EQ(compile(promoting(f32_text)).code, test::code_of(f64_text)) << f32_text;
}

std::string refusal_of(const std::string& statement) {
    return test::outcome_of(
        promoting("#include <cuda_fp16.h>\n__global__ void k(float* x, int n) {\n" + statement + "\n}"));
}

TEST(Promote, GivesTheProgramThatOneWouldWriteInDouble) {
    expect_promoted(
        "__global__ void k(float2* x, float a) { *x = make_float2(__expf(a) * 0.1f + std::sqrt(x->y), "
        "fminf(1, __fdividef(a, 3)) + __fmul_rn(a, a)); }",
        "__global__ void k(double2* x, double a) { *x = make_double2(exp(a) * 0x1.99999ap-4 + sqrt(x->y), "
        "fmin(1.0, a / 3) + __dmul_rn(a, a)); }");
    expect_promoted(
        "#define V(n) float##n\n#define double float\n__global__ void k(V(2)* x, double a) { x->x = a * 1.1f "
        "* 1.1f; }",
        "__global__ void k(double2* x, double a) { x->x = a * double(1.1f) * double(1.1f); }");
    const Module limits =
        compile(promoting("__global__ void k(float* x) { *x = max(*x, -INFINITY) + FLT_EPSILON * "
                          "std::numeric_limits<float>::epsilon(); }"));
    EXPECT_THAT(limits.ptx, testing::ContainsRegex("add.f64.*0d3D10000000000000"));  // 2^-46
}

TEST(Promote, ReachesDefinesAndTemplateArguments) {
    auto request = promoting("template <class T> __global__ void k(T* x, REAL a) { *x *= a; }", "k<float>");
    request.defines = {{"REAL", "float"}};
    EXPECT_EQ(compile(request).lowered_names.at("k<float>"), "_Z1kIdEvPT_d");
}

TEST(Promote, EveryCounterpartCompiles) {
    std::string calls;
    for (const auto& name : split_at(unary_math_functions, " ")) calls += " + " + name + "f(n)";
    for (const auto& name : split_at("rsqrtf __sinf __log2f __saturatef __frcp_rn __fsqrt_rz __frsqrt_rn "
                                     "__int2float_rn __float2int_rd erfinvf lrintf",
                                     " "))
        calls += " + " + name + "(n)";
    EXPECT_EQ(refusal_of("float s, c; int e; __sincosf(n, &s, &c); atomicExch(x, __powf(s, 2) + frexpf(c, "
                         "&e) + __fmaf_rn(s, c, n)" +
                         calls + ");"),
              "ok");
}

TEST(Promote, KeepsCastsThatStayFaithful) {
    EXPECT_EQ(refusal_of("float4 v = __ldg(reinterpret_cast<const float4*>(x)); ((float2*)&x[4])->x = v.w; "
                         "volatile float* p = (volatile float*)x; *p = 1;"),
              "ok");
    EXPECT_EQ(refusal_of("extern __shared__ char pool[]; float* a = (float*)pool; float* b = (float*)pool + "
                         "n; int half = n / 2; *x = a[half] + *b;"),
              "ok");
    EXPECT_EQ(refusal_of("unsigned lane; asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane)); *x = *(int*)&lane;"),
              "ok");
}

TEST(Promote, DropsAnUnusedDoubleOverload) {
    const std::string overloads =
        "__device__ float root(float a) { return sqrtf(a); }\n__device__ double root(double b) { return "
        "cbrt(b); }\n";
    expect_promoted(overloads + "__global__ void k(float* x) { *x = root(*x); }",
                    "__global__ void k(double* x) { *x = sqrt(*x); }");
    EXPECT_THAT(
        test::outcome_of(promoting(overloads + "__global__ void k(float* x) { *x = root(*x * 2.0); }")),
        HasSubstr("unsupported: k.cu:2:"));
}

TEST(Promote, CountsOnlyTheOverloadsThatAnF32KernelCalls) {
    const std::string plain = "__global__ void k(double* x) { *x = sqrt(*x); }";
    expect_promoted(R"(#include <cuda_bf16.h>
        __device__ void put(float v, __nv_bfloat16* p) { *p = __float2bfloat16(v); }
        __device__ void put(float v, float* p) { *p = v; }
        __global__ void k(float* x) { put(sqrtf(*x), x); })",
                    plain);
    expect_promoted(R"(__constant__ double eps64;
        template <class T> __device__ T root(T x) { return sqrt(x); }
        template <> __device__ float root<float>(float x) { return sqrtf(x); }
        template <> __device__ double root<double>(double x) { return cbrt(x); }
        template <class T> __device__ T soften(T x) { return x; }
        template <> __device__ double soften<double>(double x) { return x + eps64; }
        __global__ void k(float* x) { *x = root(soften(*x)); })",
                    plain);
}

TEST(Promote, ASymbolThatOnlyTheF64TwinReadsIsNoObstacle) {
    auto request = promoting(R"(__constant__ double eps64;
        template <class T> __device__ T soften(T x) { return x; }
        template <> __device__ double soften<double>(double x) { return x + eps64; }
        __global__ void k(float* x) { *x = soften(*x); })");
    request.symbols = {"eps64"};
    EXPECT_NO_THROW(compile(request));
}

TEST(Promote, RefusesWithTheLine) {
    for (const char* statement :
         {"*x = __int_as_float(n);", "*x = *(int*)x;", "*x = reinterpret_cast<int&>(x[1]);",
          "*x = (float&)n;", "*(int4*)x = *reinterpret_cast<int4*>(x + 4);",
          "*(double*)x = *(double*)(x + 2);", "*x = *static_cast<int*>(static_cast<void*>(x));",
          "typedef unsigned* bits; *x = *(bits)x;", "*x = *(float*)((char*)x + n);",
          "extern __shared__ int pool[]; float* a = (float*)pool; *x = a[0] + pool[n];",
          "union { float f; int i; } u{*x}; *x = u.i;", "memcpy(&n, x, 4); *x = n;",
          "asm(\"ex2.approx.f32 %0, %0;\" : \"+f\"(*x));", "*x = __half2float(__float2half(*x));",
          "*x = (*x + 12582912.0f) - 12582912.0f;", "*x = nextafterf(*x, 0);", "*x = x[16 / sizeof(float)];",
          "*x = tex1Dfetch<float>(cudaTextureObject_t(n), 0);"})
        EXPECT_THAT(refusal_of(statement),
                    testing::StartsWith("unsupported: k.cu:3: cannot promote to f64: "))
            << statement;
}

TEST(Promote, RefusesArraysThatNoLongerFit) {
    if (nvrtc_version() < 12090) GTEST_SKIP() << "this release's ptxas does not check the limit";
    EXPECT_THAT(refusal_of("__shared__ float s[8192]; s[n] = *x; __syncthreads(); *x = s[threadIdx.x];"),
                testing::StartsWith("unsupported: k.cu:3: cannot promote to f64: "));
}

TEST(Promote, RefusesF64Kernels) {
    EXPECT_THAT(test::outcome_of(promoting(
                    "\ntemplate <class T> __global__ void k(T* y, float a) { *y *= a; }", "k<double>")),
                testing::StartsWith(
                    "unsupported: k.cu:2: cannot promote to f64: the kernel computes in f64 already"));
    EXPECT_EQ(refusal_of("double sum = 0; for (int i = 0; i < n; ++i) sum += x[i]; *x = sum;"), "ok");
    EXPECT_THAT(refusal_of("*x = y;"), HasSubstr("compile_error: k.cu:3"));
}

}  // namespace
}  // namespace flagsweep

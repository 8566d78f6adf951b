#include "toolchain/building.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"

namespace flagsweep {
namespace {

using test::code_of;
using test::outcome_of;
using test::request_for;
using testing::HasSubstr;

/// The kernel that each program here must come down to.
Digest code_storing(const std::string& value) {
    return code_of("__global__ void k(float* x, int n) { *x = " + value + "; }");
}

TEST(Programs, TheSampleCompilesAtItsOwnLines) {
    const auto file = test::project_path("tests/cases/program/filter.cu");
    const Module module = compile({.source = snapshot_source(file, {}, {}, {}),
                                   .entries = {"dsp::scale<float, 4>"},
                                   .symbols = {"taps"},
                                   .line_info = true});
    EXPECT_THAT(module.ptx, HasSubstr("program/filter.cu\""));
    EXPECT_THAT(module.ptx, HasSubstr(".loc\t1 26 5"));
}

TEST(Programs, HostCodeOfEveryShapeIsLeftOut) {
    const Module module =
        compile(request_for("\xef\xbb\xbf"
                            R"(#include <bits/stdc++.h>
        #include <cublas_v2.h>
        #include <thrust/device_vector.h>
        #include "timing.h"
        using namespace std;
        using namespace std::chrono;
        using namespace cv;
        using std::vector;
        #define BOTH __host__ __device__
        #define DEFINE(name, op) __global__ void name(float* x, int n) { *x = Scale(op).apply(*x) + units::offset; } \
                                 void run_##name(float* x) { name<<<1, 1>>>(x, 1); }
        static cublasHandle_t handle;
        const std::string x = "}";
        dim3 block(16, 16);
        auto twice = [](int a) { return 2 * a; };
        static_assert(sizeof(std::string) > 1, "");
        class Timer : public Base<int> { public: Timer() : start{now()}, names(3) {} ~Timer(); vector<string> names; long start; };
        Timer::~Timer() { cout << names[0]; }
        constexpr int half_of(int n) { return n / 2; }
        namespace units { constexpr float offset = half_of(8); inline void print() { cout << offset; } }
        struct Scale {
            using List = std::vector<float>;
            static std::map<int, int> cache;
            Scale() = default;
            explicit Scale(const std::string& text) : factor{std::stof(text)} {}
            BOTH Scale(float f) : factor{f} {}
            BOTH float apply(float value) const;
            friend std::ostream& operator<<(std::ostream& out, Scale s) { return out << s.factor; }
            float factor;
        };
        BOTH float Scale::apply(float value) const { return value * factor; }
        template <class T, typename std::enable_if<(sizeof(T) > 2), int>::type = 0> void check(T) {}
        extern "C" { int legacy(void (*callback)(int)); }
        REGISTER_PLUGIN(scale)
        DEFINE(k, 3.0f)
        __global__ void other(cv::Mat image) {}
        TEST(Scale, Works) {
        #pragma omp parallel for
        #pragma unroll
            for (;;) {}
        }
        int main() try { return 0; } catch (...) { return 1; }
    )"));
    EXPECT_THAT(module.ptx, testing::ContainsRegex("fma.rn.f32.*0f40400000, 0f40800000"));  // 3 x + 4
}

TEST(Programs, OperatorsAndSpecialisationsStay) {
    const Module module = compile(request_for(R"(
        struct V { float a; };
        __device__ V operator*(V v, float s) { return {v.a * s}; }
        template <class T> struct Traits { static constexpr int scale = 1; };
        template <> struct Traits<float> { static constexpr int scale = 5; };
        enum { unused, shift = 7 };
        const float weights[2] = {1, 2};
        __global__ void k(float* x, int n) { *x = (V{*x} * Traits<float>::scale).a + shift; })"));
    EXPECT_THAT(module.ptx, testing::ContainsRegex("fma.rn.f32.*0f40A00000, 0f40E00000"));  // 5 x + 7
}

TEST(Programs, NamespacesThatTheKernelNeverNamesStayOut) {
    EXPECT_EQ(code_of(R"(
        namespace library { static_assert(unknown, ""); __device__ float x() { return unknown; } }
        namespace own { inline namespace v1 { template <class T> int width(T); __device__ float two() { return 2; } } }
        namespace alias = own;
        __global__ void k(float* x, int n) { *x = alias::two() * sizeof(alias::width(n)); })"),
              code_storing("8"));
}

TEST(Programs, TheStandardLibraryMeansWhatItDoesUnderNvcc) {
    EXPECT_EQ(code_storing("std::pow(*x, n) + sqrt(n) + fmax(*x, 0) * M_PI + pow(*x, x[1]) + fma(*x, *x, 1)"),
              code_storing("pow(double(*x), double(n)) + sqrt(double(n)) + fmax(double(*x), 0.0) * "
                           "3.141592653589793 + powf(*x, x[1]) + fma(double(*x), double(*x), 1.0)"));
    EXPECT_EQ(outcome_of(request_for(R"(
        static_assert(FLT_MAX == 0x1.fffffep127f && FLT_EPSILON == 0x1p-23f && DBL_MIN == 0x1p-1022 && -INFINITY < 0, "");
        static_assert(INT_MIN == -2147483648LL && UINT32_MAX == ~0u && UINT64_C(1) << 40 && sizeof(int64_t) == 8, "");
        static_assert(std::numeric_limits<float>::max() == FLT_MAX && std::is_same<std::uint8_t, unsigned char>::value, "");
        static_assert(offsetof(float2, y) == 4 && std::max(1, 2) == 2 && std::clamp(5, 0, 3) == 3, "");
        __global__ void k(float* x, uint n, std::size_t m) { assert(n); *x = std::isnan(*x) ? NAN : std::abs(*x) + std::sqrt(*x); })")),
              "ok");
}

TEST(Programs, BranchesAreTakenAsUnderNvcc) {
    const auto chosen = [](const std::string& lines) {
        return code_of(
            lines +
            "\n#define V 1\n#else\n#define V 2\n#endif\n__global__ void k(float* x, int n) { *x = V; }");
    };
    const Digest first = code_storing("1");
    EXPECT_EQ(
        chosen("#if defined(M_PI) && !defined(FLT_MAX) && defined(__linux__) && CUDART_VERSION >= 12000"),
        first);
    EXPECT_EQ(chosen("#include <cfloat>\n#if FLT_MANT_DIG == 24"), first);
    EXPECT_EQ(chosen("#include <math_constants.h>\n#ifdef CUDART_PI_F"), first);
    EXPECT_EQ(chosen("#ifndef __device__\n#error no\n#endif\n#if !__has_include(\"absent.h\")"), first);
}

TEST(Programs, AMissingHeaderStopsOnlyAKernelThatMayDependOnIt) {
    const std::string text =
        "#include \"config.h\"\n#ifdef FAST\n#define EXP __expf\n#else\n#define EXP expf\n#endif\n"
        "__global__ void k(float* x) { *x = EXP(*x); }\n__global__ void plain(float* x) { *x = 1; }\n"
        "__global__ void inner(float* x) {\n#if LEVEL > 1\n*x = 1;\n#endif\n}\n__global__ void typed(real* "
        "x) {}";
    EXPECT_THAT(
        outcome_of(request_for(text)),
        HasSubstr(
            "k.cu:1: cannot find 'config.h', which may define FAST, on which the kernel depends at k.cu:2"));
    EXPECT_THAT(outcome_of(request_for(text, {}, "inner")), HasSubstr("may define LEVEL"));
    EXPECT_THAT(
        outcome_of(request_for(text, {}, "typed")),
        HasSubstr(
            "k.cu:14: identifier \"real\" is undefined; 'config.h', included at k.cu:1, was not found"));
    EXPECT_EQ(outcome_of(request_for(text, {}, "plain")), "ok");
    EXPECT_EQ(outcome_of(request_for(text, {"--undefine-macro=FAST"})), "ok");
}

TEST(Programs, MistakesInWhatIsNeededAreNeverHidden) {
    const auto outcome = [](const std::string& lines) {
        return outcome_of(request_for(lines + "\n__global__ void k(float* x) { *x = f(); }"));
    };
    EXPECT_THAT(outcome("float f() { return 1; }"),
                HasSubstr("k.cu:2: identifier \"f\" is undefined; the one at k.cu:1 is host code"));
    EXPECT_THAT(outcome("struct S { std::vector<int> v; float a; };\n__device__ float f() { return S{}.a; }"),
                testing::MatchesRegex("compile_error: k.cu:1: .*only a part of the standard library"));
    EXPECT_THAT(outcome("static_assert(1 > 2, \"too small\");\n__device__ float f() { return 1; }"),
                HasSubstr("k.cu:1: static assertion failed"));
    EXPECT_THAT(outcome("this is not C++;\n__device__ float f() { return 1; }"),
                HasSubstr("compile_error: k.cu:1:"));
    EXPECT_THAT(outcome("#error choose a size"), HasSubstr("k.cu:1: #error directive: choose a size"));
    EXPECT_THAT(outcome("__device__ float f() { return 1;"),
                HasSubstr("k.cu:1: a bracket or a semicolon is missing"));
}

TEST(Programs, HeadersAreReadOnceAndNamedInErrors) {
    const test::ScratchFolder folder;
    std::filesystem::create_directories(folder.path() / "include");
    folder.write("include/value.h",
                 "#pragma once\r\n#include \"../inner.h\"\r\n__device__ float value() { return INNER; }\r\n");
    folder.write("inner.h", "#define INNER 1\n");
    const auto file = folder.write("k.cu",
                                   "#include <value.h>\n#include \"include/value.h\"\n__global__ void "
                                   "k(float* x, int n) { *x = value(); }");
    const auto snapshot = [&] { return snapshot_source(file, {}, {folder.path() / "include"}, {}); };
    const SourceSnapshot before = snapshot();
    folder.write("inner.h", "#define INNER oops\n");
    EXPECT_NE(snapshot().digest, before.digest);
    EXPECT_EQ(compile({.source = before, .entries = {"k"}}).code, code_storing("1"));
    EXPECT_THAT(outcome_of({.source = snapshot(), .entries = {"k"}}),
                HasSubstr("include/value.h:3: identifier \"oops\" is undefined"));
}

TEST(Programs, ToolkitHeadersWork) {
    EXPECT_EQ(outcome_of(request_for("#include <cublas_v2.h>\n__global__ void k(half* x, cuComplex* z) { *x "
                                     "= __float2half(cuCabsf(*z)); }")),
              "ok");
}

TEST(Programs, CubWorksThoughNvrtcRefusesItsHostParts) {
    if (nvrtc_version() < 12090) GTEST_SKIP() << "this release's CUB is not made for NVRTC";
    EXPECT_EQ(outcome_of(request_for(R"(#include <cub/cub.cuh>
        #include <cub/device/device_reduce.cuh>
        #include <cstdint>
        __global__ void k(float* x, int64_t n) {
            __shared__ cub::BlockReduce<float, 64>::TempStorage storage;
            x[n] = cub::BlockReduce<float, 64>(storage).Sum(x[threadIdx.x]);
        })")),
              "ok");
}

}  // namespace
}  // namespace flagsweep

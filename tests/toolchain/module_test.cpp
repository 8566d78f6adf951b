#include "toolchain/building.hpp"

namespace flagsweep {
namespace {

using test::code_of;
using test::outcome_of;
using test::request_for;
using testing::HasSubstr;

const std::string sine_kernel = "__global__ void k(float* x) { x[0] = sinf(x[1]) * x[2] - x[3] * x[4]; }";

TEST(Module, CodeIgnoresOptionsThatChangeNothing) {
    const Digest plain = code_of(sine_kernel);
    EXPECT_EQ(code_of(sine_kernel, {"--fmad=true", "--prec-sqrt=false", "--maxrregcount=200"}), plain);
    EXPECT_EQ(code_of(sine_kernel, {"--generate-line-info"}), plain);
    EXPECT_NE(code_of(sine_kernel, {"--use_fast_math"}), plain);
    EXPECT_NE(code_of(sine_kernel, {"--ptxas-options=--fmad=false"}), plain);
}

TEST(Module, CodeSeesDataCalleesAndLaunchBounds) {
    for (const char* text :
         {"__constant__ float t[2] = {1, V}; __global__ void k(float* x) { *x = t[threadIdx.x]; }",
          "__device__ float t[2] = {1, V}; __global__ void k(float* x) { *x = t[threadIdx.x]; }",
          "__noinline__ __device__ float f(float x) { return x * V; } __global__ void k(float* x) { *x = "
          "f(*x); }",
          "__global__ void __launch_bounds__(V) k(float* x) { *x = 1; }"})
        EXPECT_NE(code_of(text, {"--define-macro=V=64"}), code_of(text, {"--define-macro=V=96"})) << text;
}

TEST(Module, CodeIsOfTheEntriesAlone) {
    const std::string text =
        "__global__ void k(int* x) { *x = 1; }\n__global__ void other(float* x) { *x /= x[1]; }";
    EXPECT_EQ(code_of(text), code_of(text, {"--prec-div=false"}));
}

TEST(Module, StatesResourcesGlobalsAndFusing) {
    auto request = request_for(R"(
        namespace n { __constant__ float taps[4]; }
        __device__ int calls;
        struct Size { static constexpr int bytes = 4; };
        static __device__ float unwritten;
        extern "C" __global__ void k(float* x, int i) {
            __shared__ float tile[100];
            float local[64];
            for (int j = 0; j < 64; ++j) local[j] = x[j];
            tile[threadIdx.x] = local[i] * n::taps[++calls] + unwritten * Size::bytes;
            __syncthreads();
            *x = sinf(tile[i]);
            printf("done");
        })");
    request.symbols = {"taps", "unwritten"};
    const Module module = compile(request);
    EXPECT_EQ(module.lowered_names.at("k"), "k");
    EXPECT_EQ(module.lowered_names.at("taps"), "_ZN1n4tapsE");
    EXPECT_THAT(module.mutable_globals, testing::UnorderedElementsAre("calls", "unwritten"));
    EXPECT_THAT(module.ptx, HasSubstr("[unwritten]"));
    EXPECT_EQ(module.resources.shared_bytes, 400);
    EXPECT_GE(module.resources.local_bytes, 256);
    EXPECT_GT(module.resources.registers, 8);
    EXPECT_TRUE(module.ptxas_fuses);
    EXPECT_FALSE(compile(request_for(sine_kernel, {"--ptxas-options=--fmad=false"})).ptxas_fuses);
    EXPECT_TRUE(module.ptxas_optimises);
    for (const char* option : {"--device-debug", "--ptxas-options=-O0"})
        EXPECT_FALSE(compile(request_for(sine_kernel, {option})).ptxas_optimises) << option;
}

TEST(Module, CountsOnlyTheKernelsOwnSharedMemory) {
    auto request = request_for(
        "__global__ void k(int* x) { __shared__ int s[300]; s[*x] = 1; __syncthreads(); *x = s[x[1]]; }");
    for (const int architecture : {80, 90}) {
        request.architecture = architecture;
        EXPECT_EQ(compile(request).resources.shared_bytes, 1200) << architecture;
    }
}

TEST(Module, RespectsTheUsersArchitecture) {
    EXPECT_THAT(compile(request_for(sine_kernel, {"--gpu-architecture=sm_80"})).ptx,
                HasSubstr(".target sm_80"));
}

TEST(Module, FailuresAreOneLine) {
    EXPECT_EQ(outcome_of(request_for("\n__global__ void k(float* x) {\n  *x = y;\n}")),
              "compile_error: k.cu:3: identifier \"y\" is undefined");
    EXPECT_THAT(outcome_of(request_for(sine_kernel, {"--dlink-time-opt"})), HasSubstr("no machine code"));
    EXPECT_THAT(outcome_of(request_for(
                    "__global__ void k(int* x) { __shared__ int s[99999]; s[*x] = 1; *x = s[x[1]]; }")),
                HasSubstr("too much shared"));
    auto request = request_for("__constant__ float taps[2];" + sine_kernel);
    request.symbols = {"tap"};
    EXPECT_EQ(outcome_of(request),
              "compile_error: k.cu: no __constant__ or __device__ variable named 'tap'; the file has taps; "
              "did you mean 'taps'?");
}

TEST(Module, APathThatPtxasCannotReadIsExplained) {
    const CompileRequest request{
        .source = snapshot_text("a\"b/k.cu", sine_kernel), .entries = {"k"}, .line_info = true};
    EXPECT_THAT(outcome_of(request), HasSubstr("ptxas cannot read a path with a double quote"));
}

const std::string several_kernels =
    R"(namespace dsp { template <class T, int N> __global__ void scale(T* x) { *x *= N; } }
__global__ void fill(float* x) { *x = 1; }
__global__ void fill(int* x) { *x = 1; }
void launch() {})";

TEST(Entries, AreFoundByEverySpelling) {
    for (const std::string entry : {"dsp::scale<float, 4>", "scale<float,4>", "_ZN3dsp5scaleIfLi4EEEvPT_"})
        EXPECT_EQ(compile(request_for(several_kernels, {}, entry)).lowered_names.at(entry),
                  "_ZN3dsp5scaleIfLi4EEEvPT_");
    EXPECT_EQ(compile(request_for(several_kernels, {}, "fill(int*)")).lowered_names.at("fill(int*)"),
              "_Z4fillPi");
}

TEST(Entries, AWrongOneIsExplained) {
    const auto outcome = [](const char* entry) {
        return outcome_of(request_for(several_kernels, {}, entry));
    };
    EXPECT_EQ(outcome("scael"),
              "compile_error: k.cu: no kernel named 'scael'; the file has dsp::scale<class T, int N>, fill, "
              "fill; did you mean 'scale'?");
    EXPECT_THAT(outcome("scale"), HasSubstr("k.cu:1: kernel 'scale' is a template"));
    EXPECT_THAT(outcome("launch"), HasSubstr("the 'launch' at line 4 is not one"));
    EXPECT_THAT(outcome("fill"), HasSubstr("choose an overload"));
    EXPECT_THAT(outcome("scale<float>"), HasSubstr("check the template's arguments"));
    EXPECT_THAT(outcome_of(request_for("template <class T> __global__ void k(unknown<T>* x, int n) {}", {},
                                       "k<float>")),
                HasSubstr("k.cu:1: identifier \"unknown\" is undefined"));
}

Parameter scalar_of(ElementType type, std::size_t lanes = 1) {
    return {"a", Parameter::Kind::scalar, type, std::vector<std::byte>(traits(type).bytes * lanes)};
}
Parameter buffer_of(ElementType type) {
    return {"a", Parameter::Kind::pointer, type, std::vector<std::byte>(8)};
}
Parameter struct_of(std::size_t bytes) {
    return {"a", Parameter::Kind::structure, {}, std::vector<std::byte>(bytes)};
}

std::string check(const std::string& signature, std::vector<Parameter> parameters) {
    const auto request = request_for(
        "#include <cuda_fp16.h>\nstruct Pair { int a; float b; }; struct Opaque; enum Mode { one }; typedef "
        "double real;\n"
        "extern \"C\" __global__ void k(" +
        signature + ") {}");
    return outcome_of([&] { check_arguments(request, {{.entry = "k", .parameters = parameters}}); });
}

TEST(Arguments, ThatFitPass) {
    using Type = ElementType;
    EXPECT_EQ(check("const float4* __restrict__, void*, Pair*, Opaque*, unsigned, size_t, Pair, float2, "
                    "Mode, real*, half2*, float (*)[4], bool",
                    {buffer_of(Type::f32), buffer_of(Type::i8), buffer_of(Type::f32), buffer_of(Type::u8),
                     scalar_of(Type::i32), scalar_of(Type::i64), struct_of(8), scalar_of(Type::f32, 2),
                     scalar_of(Type::i32), buffer_of(Type::f64), buffer_of(Type::f16), buffer_of(Type::f32),
                     scalar_of(Type::boolean)}),
              "ok");
    EXPECT_EQ(check("", {}), "ok");
}

TEST(Arguments, MismatchesAreNamed) {
    using Type = ElementType;
    EXPECT_EQ(check("int, float*", {scalar_of(Type::i32)}),
              "launch_error: kernel 'k' takes 2 arguments (int, float*), but the config gives 1 (a)");
    EXPECT_EQ(check("const real*", {buffer_of(Type::f32)}),
              "launch_error: argument 1 ('a') is a buffer of f32, but kernel 'k' takes 'double const*'");
    EXPECT_THAT(check("float", {scalar_of(Type::i32)}),
                HasSubstr("is a scalar i32, but kernel 'k' takes 'float'"));
    EXPECT_THAT(check("size_t", {scalar_of(Type::i32)}), HasSubstr("takes 'unsigned long'"));
    EXPECT_THAT(check("float*", {scalar_of(Type::i64)}), HasSubstr("takes 'float*'"));
    EXPECT_THAT(check("double", {buffer_of(Type::f64)}), HasSubstr("takes 'double'"));
    EXPECT_THAT(check("float**", {buffer_of(Type::f32)}), HasSubstr("takes 'float**'"));
    EXPECT_THAT(check("Pair", {struct_of(12)}),
                HasSubstr("is a struct of 12 bytes, but kernel 'k' takes 'Pair', a struct of 8 bytes"));
}

}  // namespace
}  // namespace flagsweep

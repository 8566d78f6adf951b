#include <gtest/gtest.h>

#include <algorithm>

#include "studies/blame/rewrite.hpp"
#include "toolchain/cubin.hpp"
#include "toolchain/ptx/given.hpp"

namespace flagsweep {
namespace {

const CompileRequest plain{.source = snapshot_text("k.cu", R"(
__device__ int calls;
__device__ __noinline__ double twice(double x) { return x * x + 2; }
extern "C" __global__ void k(float* x) {
    float a = x[threadIdx.x], b = x[32];
    asm("{ .reg .f32 %t; mul.f32 %t, %0, %0; add.f32 %0, %t, %1; }" : "+f"(b) : "f"(a));
    if (a > b) printf("%d \"calls\"\n", ++calls);
    x[0] = sinf(a) / b + fminf(a, b) * __saturatef(a) + 1 / sqrtf(b) + (int)a + twice(a);
})"),
                           .entries = {"k"}};

Digest code_of(const Module& module) { return Cubin(module.cubin).code({"k"}); }

TEST(Assembly, HonoursThePtxasOptionsAndGivesTheCompilersOwnCode) {
    CompileRequest request{.source = snapshot_text("k.cu",
                                                   "extern \"C\" __global__ void k(float* x) "
                                                   "{ x[0] = x[1] * x[2] - x[3] * sinf(x[4]); }")};
    const Module fused = compile(request);
    EXPECT_EQ(code_of(compile(assembly_request(fused.ptx, request))), code_of(fused));
    request.options = {"--ptxas-options=--fmad=false"};
    const Module unfused = compile(request);
    EXPECT_NE(code_of(unfused), code_of(fused));
    EXPECT_EQ(code_of(compile(assembly_request(unfused.ptx, request))), code_of(unfused));
}

TEST(Assembly, PtxasAcceptsEveryRewrite) {
    CompileRequest request = plain;
    request.line_info = request.ptx_only = true;
    const Listing listing = list_operations(compile(request).ptx, {"k.cu"});
    MathFlags loosest = fast_math_flags;
    loosest.fmad = false;
    const std::string ptx = mixed_ptx(listing, {{}, loosest}, {});
    for (const char* form :
         {"%product", "div.approx.ftz.f32", "cvt.ftz.sat", "mul.rn.f32 %t", "rsqrt.approx.ftz"})
        EXPECT_NE(ptx.find(form), std::string::npos) << form;
    const Module module = compile(assembly_request(ptx, request));
    EXPECT_TRUE(Cubin(module.cubin).kernels().contains("k"));
    EXPECT_EQ(std::ranges::count(module.mutable_globals, "calls"), 1);
}

TEST(Assembly, TheAllFastMixIsTheVariantsCodeWhereTheTwinMergesARoot) {
    const auto build = [](const std::vector<std::string>& options, bool for_mixing) {
        const std::string source =
            "extern \"C\" __global__ void k(float* x) "
            "{ x[0] = 1 / sqrtf(x[1]); x[2] = __fdiv_rn(x[3], x[4]); }";
        return compile({.source = snapshot_text("k.cu", source),
                        .options = options,
                        .line_info = for_mixing,
                        .ptx_only = for_mixing});
    };
    const std::vector<std::string> loose{"--ftz=true", "--prec-div=false", "--prec-sqrt=false"};
    Listing listing = list_operations(build({"--ftz=true"}, true).ptx, {"k.cu"});
    Listing twin = list_operations(build(loose, true).ptx, {"k.cu"});
    // As where a long statement gives all its operations one position.
    for (Listing* each : {&listing, &twin})
        for (Operation& operation : each->operations) operation.place = "k";
    mark_explicit(listing, twin);
    const FlagPair sides{{.ftz = true}, {.prec_div = false, .prec_sqrt = false, .ftz = true}};
    EXPECT_EQ(code_of(compile(assembly_request(mixed_ptx(listing, sides, {}), {}))),
              code_of(build(loose, false)));
}

}  // namespace
}  // namespace flagsweep

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "harness.hpp"
#include "model/small_floats.hpp"

namespace flagsweep::test {
namespace {

using Word = std::uint64_t;

/// PTX that leaves `expected` in d16, d32 or d64.
struct Example {
    std::string_view ptx;
    Word expected;
};

/// Runs the PTX as it stands, without the cost of a compilation for each example.
void check(std::span<const Example> examples) {
    for (const Example& example : examples) {
        const bool wide = example.ptx.find("d64") != std::string_view::npos;
        const bool half = example.ptx.find("d16") != std::string_view::npos;
        Bench bench(Module{.ptx = fmt::format(".entry k(.param .u64 out) {{ .reg .b64 d64, at; .reg .b32 "
                                              "d32, r; .reg .b16 d16, h; .reg .pred p, q;"
                                              "{}; ld.param.u64 at, [out]; st.global.b{} [at], d{}; }}",
                                              example.ptx,
                                              wide   ? 64
                                              : half ? 16
                                                     : 32,
                                              wide   ? 64
                                              : half ? 16
                                                     : 32)});
        const Parameter out = bench.output<Word>("out", 1, Role::scratch);
        bench.launch("k", {1}, {1}, {out});
        ASSERT_EQ(bench.failure(), "no failure") << example.ptx;
        EXPECT_EQ(fmt::format("{:#x}", bench.read<Word>(out)[0]), fmt::format("{:#x}", example.expected))
            << example.ptx;
    }
}

TEST(Arithmetic, Integers) {
    constexpr Example examples[] = {
        {"add.sat.s32 d32, 0x7fffffff, 1", 0x7fffffff},
        {"mul.hi.s64 d64, -2, 3", ~Word{0}},
        {"mul.hi.u64 d64, -2, 3", 2},
        {"mul.wide.s16 d32, -2, 3", 0xfffffffa},
        {"mad.wide.u32 d64, 0xffffffff, 2, 3", 0x200000001},
        {"mul24.lo.s32 d32, 0x7fffffff, 5", 0xfffffffb},
        {"div.s32 d32, 0x80000000, -1", 0x80000000},
        {"rem.s32 d32, -7, 2", 0xffffffff},
        {"abs.s16 d16, -5", 5},
        {"sad.s32 d32, -3, 4, 10", 17},
        {"dp4a.s32.u32 d32, 0x01ff0203, 0x01ff0101, 1000", 1000 + 1 - 255 + 2 + 3},
        {"add.cc.u32 r, -1, 1; addc.u32 d32, 5, 6", 12},
        {"sub.cc.u32 r, 0, 1; subc.u32 d32, 9, 2", 6},
        {"sub.cc.u32 r, 1, 1; subc.u32 d32, 9, 2", 7},
        {"mad.lo.cc.u32 r, -1, -1, -1; madc.hi.u32 d32, -1, -1, 0", 0xffffffff},
        {"vabsdiff4.u32.u32.u32.add d32, 0x01ff0005, 0x03000001, 1", 262},
        {"vadd2.s32.s32.s32.sat d32, 0x7fff8000, 0x0001ffff, 0", 0x7fff8000},
    };
    check(examples);
}

TEST(Arithmetic, Bits) {
    constexpr Example examples[] = {
        {"shl.b32 d32, 1, 32", 0},
        {"shr.s32 d32, 0x80000000, 99", 0xffffffff},
        {"shr.u16 d16, 0x8000, 15", 1},
        {"shr.u64 d64, -1, 64", 0},
        {"shf.l.wrap.b32 d32, 0x80000000, 1, 33", 3},
        {"bfe.s32 d32, 0x00000a00, 8, 4", 0xfffffffa},
        {"bfe.s32 d32, 0x80000000, 28, 8", 0xfffffff8},
        {"bfi.b64 d64, 0xff, 0, 60, 8", Word{0xf} << 60},
        {"bfind.s32 d32, -5", 2},
        {"bfind.shiftamt.u32 d32, 0", 0xffffffff},
        {"fns.b32 d32, 0xaaaaaaaa, 2, 2", 5},
        {"brev.b32 d32, 6", 0x60000000},
        {"prmt.b32 d32, 0x33228100, 0x77665544, 0x9740", 0xff774400},
        {"lop3.b32 d32, 0xf0, 0xcc, 0xaa, 0x6a", 0x6a},
        {"mov.b64 d64, {1, 2, 3, 4}", 0x0004000300020001},
        {"mov.b32 {_, d16}, 0x12345678", 0x1234},
    };
    check(examples);
}

TEST(Arithmetic, Comparisons) {
    constexpr Example examples[] = {
        {"set.lt.u32.s16 d32, 0xffff, 1", 0xffffffff},
        {"set.ne.f32.f32 d32, 0f7FC00000, 0f00000000", 0},
        {"set.neu.f32.f32 d32, 0f7FC00000, 0f00000000", 0x3f800000},
        {"set.eq.ftz.u32.f32 d32, 0f00000001, 0f80000000", 0xffffffff},
        {"set.gt.f16x2.f16x2 d32, 0x40003c00, 0x3c004000", 0x3c000000},
        {"setp.lt.u32 p|q, 1, 2; setp.eq.or.s32 p, 1, 2, !q; selp.b32 d32, 8, 9, p", 8},
        {"mov.pred p, 1; mov.b32 d32, 3; @p setp.lt.u32 p|q, 2, 1; @q mov.b32 d32, 4", 4},
        {"slct.b32.f32 d32, 1, 2, 0f80000000", 1},
        {"testp.subnormal.f64 p, 0d0000000000000001; selp.b32 d32, 1, 0, p", 1},
    };
    check(examples);
}

TEST(Arithmetic, Conversions) {
    constexpr Example examples[] = {
        {"cvt.s64.s8 d64, 0x180", ~Word{0x7f}},
        {"cvt.u64.s32 d64, -1", ~Word{0}},
        {"cvt.s8.u32 d32, 0x1ff", 0xffffffff},
        {"cvt.sat.u8.s32 d16, -4", 0},
        {"cvt.rni.s32.f32 d32, 2.5", 2},
        {"cvt.rmi.s64.f64 d64, -0.5", ~Word{0}},
        {"cvt.rzi.u32.f32 d32, 5e9", 0xffffffff},
        {"cvt.rzi.s32.f32 d32, 0f7FC00000", 0},
        {"cvt.rz.f32.u64 d32, -1", 0x5f7fffff},
        {"cvt.rp.f32.s32 d32, 0x1000001", 0x4b800001},
        {"cvt.rm.f64.u64 d64, 0", 0},
        {"cvt.rz.f16.f32 d16, 1e9", 0x7bff},
        {"cvt.rm.f16.f32 d16, -1e-30", 0x8001},
        {"cvt.rn.f16.f32 d16, 65520.0", 0x7c00},
        {"cvt.rn.bf16.u64 d16, 0x8080000000000001", 0x5f01},
        {"cvt.rn.relu.f16x2.f32 d32, 2.0, -1.0", 0x40000000},
        {"cvt.rn.satfinite.e4m3x2.f32 d16, 1e9, -0.001953125", 0x7e81},
        {"cvt.rn.f16x2.e4m3x2 d32, 0x7e81", 0x5f009800},
    };
    check(examples);
}

const Module& numeric_kernels() {
    return compiled(R"(
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define i (blockIdx.x * blockDim.x + threadIdx.x)
KERNEL small_fma(const unsigned short* in, unsigned short* out) {
    const __half* h = (const __half*)in + 3 * i;
    const __nv_bfloat16* b = (const __nv_bfloat16*)h;
    out[2 * i] = __half_as_ushort(__hfma(h[0], h[1], h[2]));
    out[2 * i + 1] = __bfloat16_as_ushort(__hfma(b[0], b[1], b[2]));
}
KERNEL library(const double* in, double* out) {
    double x = in[i], *o = out + 8 * i;
    o[0] = sin(x * 1e15), o[1] = pow(x, x), o[2] = erf(x), o[3] = lgamma(x + 3);
    o[4] = tanf((float)x * 1048576.0f), o[5] = cbrtf(x), o[6] = atan2f(x, 2), o[7] = fmodf(1e6f, x);
}
)");
}

TEST(Arithmetic, SmallFloatsAreRoundedOnce) {
    constexpr std::uint32_t count = 1 << 16;
    std::mt19937 random(1);
    std::vector<std::uint16_t> in(3 * count);
    for (std::uint16_t& bits : in) bits = random();
    Bench bench(numeric_kernels());
    const Parameter out = bench.output<std::uint16_t>("out", 2 * count);
    bench.launch("small_fma", {count / 256}, {256}, {bench.input("in", in), out});
    bench.run();
    const auto results = bench.read<std::uint16_t>(out);
    for (std::size_t index = 0; index < 2 * count; ++index) {
        const bool is_half = index % 2 == 0;
        const auto operand = [&](int which) -> long double {
            return (is_half ? f16_to_float : bf16_to_float)(in[index / 2 * 3 + which]);
        };
        const long double product = operand(0) * operand(1);
        const long double sum = product + operand(2);
        // A sum that long double rounded to a short number may look like a tie, and is moved off it.
        const long double lost = std::fabs(product) > std::fabs(operand(2)) ? operand(2) - (sum - product)
                                                                            : product - (sum - operand(2));
        const long double nudged = std::fabs(lost) > 0 && static_cast<double>(sum) == sum
                                       ? std::nextafter(sum, lost * INFINITY)
                                       : sum;
        ASSERT_EQ(results[index], std::isnan(sum) ? 0x7fff : (is_half ? round_to_f16 : round_to_bf16)(nudged))
            << index;
    }
}

TEST(Arithmetic, TheMathLibraryAgreesWithTheHosts) {
    std::vector<double> in(256);
    for (std::size_t index = 0; index < in.size(); ++index) in[index] = 0.01 + 0.0371 * index;
    Bench bench(numeric_kernels());
    const Parameter out = bench.output<double>("out", 8 * in.size());
    bench.launch("library", {2}, {128}, {bench.input("in", in), out});
    bench.run();
    const auto results = bench.read<double>(out);
    for (std::size_t index = 0; index < results.size(); ++index) {
        const double x = in[index / 8];
        const double f = static_cast<float>(x);
        const double expected =
            std::array{std::sin(x * 1e15),    std::pow(x, x), std::erf(x),      std::lgamma(x + 3),
                       std::tan(f * 1048576), std::cbrt(f),   std::atan2(f, 2), std::fmod(1e6, f)}[index % 8];
        ASSERT_NEAR(results[index], expected, std::fabs(expected) * (index % 8 < 4 ? 2e-15 : 5e-7)) << index;
    }
}

}  // namespace
}  // namespace flagsweep::test

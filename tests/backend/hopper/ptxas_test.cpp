#include "backend/emulator/hopper/ptxas.hpp"

#include <fmt/core.h>

#include "ptx/inspect.hpp"
#include "ptx/parser.hpp"
#include "support/support.hpp"

// Each expectation is what the disassembly shows for the same PTX.
namespace flagsweep::hopper {
namespace {

using testing::HasSubstr;
using testing::Not;

ptx::Function function_of(std::string_view body) {
    return ptx::parse(fmt::format(".version 9.0 .target sm_90 .address_size 64 .entry k(.param .f32 scale) {{"
                                  ".reg .f32 a, b, c, d, e, p, q, x, y, z; .reg .pred t; .reg .s32 n; {} }}",
                                  body))
        .functions.front();
}

std::string rewritten(std::string_view body, PtxasMode mode = {}) {
    ptx::Function function = function_of(body);
    apply_ptxas(function, mode);
    std::string text;
    for (const ptx::Instruction& instruction : function.body) {
        text += (text.empty() ? "" : " ") + ptx::to_string(function, instruction) +
                (instruction.is_label() ? "" : ";");
    }
    return text;
}

TEST(Ptxas, FusesTheLeftOfTwoProducts) {
    EXPECT_EQ(rewritten("mul.f32 p, a, b; mul.f32 q, c, d; sub.f32 x, q, p;"),
              "mul.f32 p, a, b; fma.rn.f32 x, c, d, -p;");
}

TEST(Ptxas, FusesIntoEveryAddThroughCopiesAndNegations) {
    EXPECT_EQ(rewritten("mul.f32 p, a, b; neg.f32 q, p; mov.f32 z, q; add.f32 x, z, c; sub.f32 y, d, z;"),
              "fma.rn.f32 x, -a, b, c; fma.rn.f32 y, a, b, d;");
}

TEST(Ptxas, PrefersTheProductWithFewerUses) {
    EXPECT_EQ(rewritten("mul.f32 p, a, b; mul.f32 q, c, d; sub.f32 y, p, e; add.f32 x, p, q;"),
              "mul.f32 p, a, b; sub.f32 y, p, e; fma.rn.f32 x, c, d, p;");
}

TEST(Ptxas, LeavesWhatItMayNotFuse) {
    for (const char* body : {
             "mul.rn.f32 p, a, b; add.f32 x, p, c;",
             "mul.f32 p, a, b; add.ftz.f32 x, p, c;",
             "mul.f32 p, a, b; add.f32 x, p, p;",
             "mul.f32 p, a, b; add.f32 x, p, c; max.f32 y, p, d;",
             "mul.f32 p, a, b; abs.f32 q, p; add.f32 x, q, c;",
             "mul.f32 p, a, b; div.rn.f32 y, d, e; add.f32 x, p, c;",
             "mul.f32 p, a, b; @t bra L; add.f32 x, p, c; L: ret;",
             "mov.f32 p, d; @t bra L; mul.f32 p, a, 0f40400000; L: add.f32 x, p, c;",
             // q is the previous iteration's product, and has no value in the first.
             "L: mul.f32 p, a, b; add.f32 x, q, c; mov.f32 q, p; @t bra L;",
         }) {
        EXPECT_EQ(rewritten(body), body);
    }
    EXPECT_EQ(rewritten("mul.f32 p, a, b; add.f32 x, p, c;", {.fuses = false}),
              "mul.rn.f32 p, a, b; add.rn.f32 x, p, c;");
}

TEST(Ptxas, ChangesNothingWithoutOptimisation) {
    const std::string body = "div.full.f32 p, a, 0f40400000; mul.f32 q, p, b; add.f32 x, q, c;";
    EXPECT_EQ(rewritten(body, {.optimises = false}), body);
}

TEST(Ptxas, DropsTheAbsoluteValueOfASquare) {
    EXPECT_EQ(rewritten("mul.f32 p, a, a; abs.f32 q, p; add.f32 x, q, c;"), "fma.rn.f32 x, a, a, c;");
}

TEST(Ptxas, FusesAcrossBlocksWhereAFactorIsAParameter) {
    EXPECT_THAT(rewritten("ld.param.f32 b, [scale]; mul.f32 p, a, b; @t bra L; add.f32 x, p, c; L: ret;"),
                HasSubstr("@t bra L; fma.rn.f32 x, a, b, c;"));
}

TEST(Ptxas, SavesAFactorThatIsOverwritten) {
    EXPECT_THAT(rewritten("mov.f32 a, e; mul.f32 p, a, b; mov.f32 a, d; add.f32 x, p, c;"),
                HasSubstr("mov.b32 %added12, a; mov.f32 a, d; fma.rn.f32 x, %added12, b, c;"));
}

TEST(Ptxas, DividesByAConstantWithItsRoundedReciprocal) {
    EXPECT_EQ(rewritten("div.full.f32 p, a, 0f40400000; add.f32 x, p, c;"),
              "fma.rn.f32 x, a, 0f3EAAAAAB, c;");
}

TEST(Ptxas, FusesTheMultiplyOfADivision) {
    EXPECT_EQ(rewritten("div.approx.ftz.f32 p, a, b; add.ftz.f32 x, p, c;"),
              "rcp.approx.ftz.f32 %added12, b; fma.rn.ftz.f32 x, a, %added12, c;");
}

TEST(Ptxas, FoldsApproximateInstructionsToTheRoundedTrueValue) {
    // The device's rsqrt of 2 is 0x3f3504f2.
    EXPECT_THAT(rewritten("mov.f32 a, 0f40000000; rsqrt.approx.f32 x, a;"),
                HasSubstr(fmt::format("mov.b32 x, {};", 0x3f3504f3)));
}

TEST(Ptxas, CancelsReciprocals) {
    EXPECT_THAT(rewritten("rcp.approx.ftz.f32 p, a; div.approx.ftz.f32 x, b, p;"),
                testing::AllOf(HasSubstr("mov.f32 %added12, a;"), HasSubstr("mul.ftz.f32 x, b, %added12;")));
    EXPECT_THAT(rewritten("ex2.approx.ftz.f32 p, a; rcp.approx.ftz.f32 x, p;"), HasSubstr("%added12, -a;"));
    EXPECT_THAT(rewritten("ex2.approx.ftz.f32 p, a; rcp.approx.ftz.f32 x, p; max.f32 y, p, c;"),
                HasSubstr("rcp.approx.ftz.f32 x, p;"));
}

std::string carrying_loop(std::string_view start, std::string_view pragma) {
    return fmt::format(
        "{} mov.f32 p, e; L: {} add.f32 x, p, b; mul.f32 p, x, a; add.s32 n, n, -4; "
        "setp.ne.s32 t, n, 0; @t bra L; max.f32 y, p, c;",
        start, pragma);
}

TEST(Ptxas, UnrollsALoopThatCarriesAProduct) {
    EXPECT_THAT(rewritten(carrying_loop("ld.param.s32 n, [scale];", "")),
                HasSubstr("fma.rn.f32 x, x, a, b;"));
    EXPECT_THAT(rewritten(carrying_loop("ld.param.s32 n, [scale];", ".pragma \"nounroll\";")),
                Not(HasSubstr("fma")));
}

TEST(Ptxas, FusesIntoALoopThatItUnrollsCompletely) {
    EXPECT_EQ(rewritten("mul.f32 p, a, b; mov.s32 n, 0; L: add.f32 x, p, x; add.s32 n, n, 1; "
                        "setp.lt.s32 t, n, 2; @t bra L;"),
              "mov.s32 n, 0; L: fma.rn.f32 x, a, b, x; add.s32 n, n, 1; setp.lt.s32 t, n, 2; "
              "fma.rn.f32 x, a, b, x; add.s32 n, n, 1; setp.lt.s32 t, n, 2;");
}

TEST(Ptxas, FusesThroughAFlushingNegationThatHasOtherUses) {
    EXPECT_EQ(rewritten("mul.ftz.f32 p, a, b; neg.ftz.f32 q, p; mul.ftz.f32 y, q, d; sub.ftz.f32 x, q, c;"),
              "mul.ftz.f32 p, a, b; neg.ftz.f32 q, p; mul.ftz.f32 y, q, d; fma.rn.ftz.f32 x, -a, b, -c;");
}

TEST(Ptxas, DoesNotFoldThroughAnFma) {
    const std::string body = "mov.f32 a, 0f40000000; fma.rn.f32 b, a, a, a; rsqrt.approx.f32 x, b;";
    EXPECT_EQ(rewritten(body), body);
}

TEST(Ptxas, SaysWhereItCannotTellHowALoopIsUnrolled) {
    ptx::Function unknown_count = function_of(carrying_loop("ld.param.s32 n, [scale];", ""));
    EXPECT_TRUE(apply_ptxas(unknown_count, {}).empty());
    ptx::Function known_count = function_of(carrying_loop("mov.s32 n, 1000;", ""));
    const std::vector<Uncertainty> uncertainties = apply_ptxas(known_count, {});
    ASSERT_EQ(uncertainties.size(), 1U);
    EXPECT_EQ(uncertainties[0].reason,
              "ptxas may unroll a loop and fuse a multiply with the next iteration's add");
}

}  // namespace
}  // namespace flagsweep::hopper

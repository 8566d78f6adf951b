#include <fmt/core.h>
#include <rapidcheck.h>

#include <bit>

#include "backend/emulator/emulator.hpp"
#include "hopper/harness.hpp"
#include "support/support.hpp"

// On small integers no operation rounds, so rewriting may not change any result, however registers are
// reused.
namespace flagsweep::hopper {
namespace {

constexpr unsigned variable_count = 4;
constexpr unsigned lane_count = 32;

int drawn_below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

/// Each instruction at most doubles the largest value.
std::string drawn_instructions(int most) {
    constexpr std::string_view forms[] = {"mul.f64 v{0}, v{1}, k;",    "mul.f64 v{0}, v{1}, 2.0;",
                                          "mul.f64 v{0}, k, v{1};",    "add.f64 v{0}, v{1}, v{2};",
                                          "sub.f64 v{0}, v{1}, v{2};", "@odd add.f64 v{0}, v{1}, v{2};",
                                          "neg.f64 v{0}, v{1};",       "mov.f64 v{0}, v{1};",
                                          "@odd mov.f64 v{0}, v{1};",  "mul.f64 v{0}, v{1}, -1.0;"};
    std::string text;
    for (int count = 1 + drawn_below(most); count > 0; --count) {
        const std::string_view form = forms[drawn_below(std::size(forms))];
        text += fmt::format(fmt::runtime(form), drawn_below(variable_count), drawn_below(variable_count),
                            drawn_below(variable_count));
    }
    return text;
}

std::string drawn_kernel() {
    std::string text = R"(.version 9.0 .target sm_90 .address_size 64
        .visible .entry probe(.param .u64 in, .param .u64 out) {
        .reg .f64 v<4>, k; .reg .u64 from, to, offset; .reg .u32 lane, n; .reg .pred odd, again;
        mov.u32 lane, %tid.x; and.b32 n, lane, 1; setp.ne.u32 odd, n, 0; mul.wide.u32 offset, lane, 32;
        ld.param.u64 from, [in]; ld.param.u64 to, [out]; add.u64 from, from, offset; add.u64 to, to, offset;
        ld.f64 v0, [from]; ld.f64 v1, [from+8]; ld.f64 v2, [from+16]; ld.f64 v3, [from+24]; ld.f64 k, [from];
    )";
    text += drawn_instructions(5) + "@odd bra SKIPPED;";
    text += drawn_instructions(3) + "SKIPPED:";
    text += drawn_below(2) == 0 ? "mov.u32 n, 3;" : "rem.u32 n, lane, 7; add.u32 n, n, 1;";
    text += "LOOP:" + drawn_instructions(4) + "add.s32 n, n, -1; setp.ne.s32 again, n, 0; @again bra LOOP;";
    return text + drawn_instructions(6) + "st.f64 [to], v0; st.f64 [to+8], v1; ret; }";
}

TEST(Ptxas, KeepsTheMeaningOfExactArithmetic) {
    const auto emulator = make_emulator();
    Words input;
    for (unsigned index = 0; index < variable_count * lane_count; ++index) {
        input.push_back(std::bit_cast<std::uint64_t>(index % 5 - 2.0));
    }
    const auto results = [&](const std::string& ptx, bool optimises) {
        const Module module = {
            .ptx = ptx, .lowered_names = {{"probe", "probe"}}, .ptxas_optimises = optimises};
        return run_probe(*emulator, module,
                         {.input = input, .output_words = input.size(), .threads = lane_count})
            .output;
    };
    EXPECT_TRUE(rc::check([&] {
        const std::string ptx = drawn_kernel();
        RC_LOG() << ptx;
        RC_ASSERT(results(ptx, true) == results(ptx, false));
    }));
}

}  // namespace
}  // namespace flagsweep::hopper

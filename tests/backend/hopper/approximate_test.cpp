#include "backend/emulator/hopper/approximate.hpp"

#include <algorithm>
#include <cmath>

#include "backend/gpu/gpu.hpp"
#include "hopper/approximate_forms.hpp"
#include "hopper/fit.hpp"
#include "support/support.hpp"

namespace flagsweep::hopper {
namespace {

struct DeviceValue {
    std::string_view opcode;
    std::uint64_t argument;
    std::uint64_t result;
};

// Read from an H200.
constexpr DeviceValue device_values[] = {
    {"rcp.approx.ftz.f32", 0x3f800001, 0x3f7ffffe},
    {"rcp.approx.ftz.f32", 0x7e800001, 0x00000000},
    {"rcp.approx.ftz.f32", 0x807fffff, 0xff800000},
    {"rsqrt.approx.ftz.f32", 0x3f800000, 0x3f800000},
    {"rsqrt.approx.ftz.f32", 0x40000000, 0x3f3504f2},
    {"rsqrt.approx.ftz.f32", 0xbf800000, 0x7fffffff},
    {"sqrt.approx.ftz.f32", 0x40000001, 0x3fb504f4},
    {"sqrt.approx.ftz.f32", 0x80000001, 0x80000000},
    {"ex2.approx.ftz.f32", 0x42ffffff, 0x7f7fffa8},
    {"ex2.approx.ftz.f32", 0xb4000000, 0x3f7ffffe},
    {"ex2.approx.ftz.f32", 0xbf800000, 0x3f000000},
    {"lg2.approx.ftz.f32", 0x3f000000, 0xbf7ffffe},
    {"lg2.approx.ftz.f32", 0x3f7fffff, 0xb24b4000},
    {"lg2.approx.ftz.f32", 0x3f800001, 0x3495f600},
    {"sin.approx.ftz.f32", 0x347fffff, 0x34491200},
    {"sin.approx.ftz.f32", 0x4b000001, 0x80000000},
    {"sin.approx.ftz.f32", 0xc2800001, 0xbf6b86e9},
    {"cos.approx.ftz.f32", 0x437fffff, 0xbd231f5c},
    {"cos.approx.ftz.f32", 0x7f800000, 0x7fffffff},
    {"tanh.approx.f32", 0x00000001, 0x00000001},
    {"tanh.approx.f32", 0xbf800000, 0xbf42f848},
    {"tanh.approx.f32", 0x40ffffff, 0x3f7ffffc},
    {"rcp.approx.ftz.f64", 0x3f8000013f800001, 0x405ffffe00000000},
    {"rsqrt.approx.ftz.f64", 0x4000000140000001, 0x3fe6a09d00000000},
    {"ex2.approx.f16", 0xcb01, 0x03fa},
    {"ex2.approx.ftz.bf16", 0xc2fd, 0x0000},
    {"tanh.approx.f16", 0x42ff, 0x3bfc},
};

TEST(Approximate, GivesTheDevicesBits) {
    const auto forms = approximate_forms();
    for (const DeviceValue& known : device_values) {
        const auto form = std::find_if(forms.begin(), forms.end(), [&](const ApproximateForm& each) {
            return each.opcode == known.opcode;
        });
        ASSERT_NE(form, forms.end()) << known.opcode;
        EXPECT_EQ(form->model(known.argument, 0), known.result)
            << known.opcode << " of " << std::hex << known.argument;
    }
}

TEST(Approximate, IsCloseToTheTrueValueInEverySegment) {
    for (int step = 0; step < 4096; ++step) {
        const float x = 0.5F + static_cast<float>(step) * 0.00173F;
        const double exact = x;
        EXPECT_NEAR(rcp_approx(x, true) * exact, 1, 0x1p-22);
        EXPECT_NEAR(rsqrt_approx(x, true) * std::sqrt(exact), 1, 0x1p-22);
        EXPECT_NEAR(sqrt_approx(x, true) / std::sqrt(exact), 1, 0x1p-22);
        EXPECT_NEAR(ex2_approx(x, true) / std::exp2(exact), 1, 0x1p-21);
        EXPECT_NEAR(lg2_approx(x, true), std::log2(exact), 0x1p-21);
        EXPECT_NEAR(sin_approx(x, true), std::sin(exact), 0x1p-19);
        EXPECT_NEAR(tanh_approx(x) / std::tanh(exact), 1, 0x1p-16);
    }
}

TEST(Approximate, SaysWhatIsModelled) {
    for (const ApproximateForm& form : approximate_forms())
        EXPECT_TRUE(is_modelled_exactly(form.opcode)) << form.opcode;
    EXPECT_TRUE(is_modelled_exactly("add.f32"));
    EXPECT_FALSE(is_modelled_exactly("exp10.approx.f32"));
}

std::vector<Observation> truncated_observations(const Segment& segment) {
    constexpr std::int64_t last_place = 1 << 16;
    std::vector<Observation> observations;
    for (std::uint32_t offset = 0; offset < 1U << offset_bits; offset += 3) {
        const std::int64_t low = segment_sum(segment, offset) / last_place * last_place;
        observations.push_back({offset, low, low + last_place - 1});
    }
    return observations;
}

TEST(Fit, RecoversCoefficientsFromTruncatedResults) {
    for (const Segment& segment : {rcp_segments[77], sqrt_segments[3], tanh_segments[20]}) {
        const Segment fitted = fit_segment(truncated_observations(segment));
        EXPECT_EQ(fitted.linear, segment.linear);
        EXPECT_EQ(fitted.quadratic, segment.quadratic);
        EXPECT_LT(std::abs(fitted.constant - segment.constant), 64);
    }
}

TEST(Fit, RefusesResultsThatNoQuadraticGives) {
    std::vector<Observation> observations = truncated_observations(rcp_segments[0]);
    observations[1000].low += 1 << 17;
    observations[1000].high += 1 << 17;
    EXPECT_THROW(fit_segment(observations), std::runtime_error);
}

TEST(GpuApproximate, MatchesOnEveryF32Argument) {
    SKIP_WITHOUT_GPU();
    const auto gpu = make_gpu_backend();
    for (const ApproximateForm& form : approximate_forms()) {
        if (form.bits != 32 || form.sources != 1) continue;
        EXPECT_EQ(count_differing_runs(*gpu, form), 0U) << form.opcode;
    }
}

TEST(GpuApproximate, MatchesOnDivisionAndTheOtherWidths) {
    SKIP_WITHOUT_GPU();
    const auto gpu = make_gpu_backend();
    for (const ApproximateForm& form : approximate_forms()) {
        if (form.bits == 32 && form.sources == 1) continue;
        EXPECT_EQ(count_differing_samples(*gpu, form, form.bits == 16 ? 1U << 16 : 1U << 25), 0U)
            << form.opcode;
    }
}

}  // namespace
}  // namespace flagsweep::hopper

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "backend/emulator/hopper/approximate.hpp"
#include "harness.hpp"

namespace flagsweep::test {
namespace {

using ::testing::HasSubstr;

constexpr int length = 64;

const Module& accesses() {
    return compiled(R"(
        template <typename T> __device__ void move(const int* at, const T* in, T* read, T* written) {
            __shared__ T tile[64];
            const int lane = threadIdx.x, own = blockIdx.x * 32 + lane;
            tile[lane] = in[lane];
            tile[lane + 32] = in[lane + 32];
            __syncthreads();
            read[own] = in[at[own]] + 1000 * tile[at[own]];
            written[blockIdx.x * 64 + at[own]] = lane + 1;
        }
        KERNEL narrow(const int* at, const int* in, int* read, int* written) { move(at, in, read, written); }
        KERNEL wide(const int* at, const long* in, long* read, long* written) { move(at, in, read, written); }
        KERNEL load(const char* in, int start, int* out) { out[threadIdx.x] = ((const int*)(in + start))[threadIdx.x]; }
        KERNEL store(char* out, int start) { ((int*)(out + start))[threadIdx.x] = 1; }
        KERNEL power(const float* x, float* y, float* flushed) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            asm("ex2.approx.f32 %0, %1;" : "=f"(y[i]) : "f"(x[i]));
            if (i % 5 != 0) asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(flushed[i]) : "f"(x[i]));
        })");
}

/// Each warp has four runs of eight lanes, which may overlap. In some warps one lane is out of line.
std::vector<int> indices_in_runs(int warps) {
    std::mt19937 random(19);  // NOLINT(cert-msc51-cpp)
    std::vector<int> indices;
    for (int warp = 0; warp < warps; ++warp) {
        for (int run = 0; run < 4; ++run) {
            const auto start = static_cast<int>(random() % (length - 7));
            for (int lane = 0; lane < 8; ++lane) indices.push_back(start + lane * (warp % 2));
        }
        if (warp % 3 == 0) indices[indices.size() - 1 - warp / 6 % 32] = static_cast<int>(random() % length);
    }
    return indices;
}

template <typename T>
void expect_each_lane_gets_its_own(const std::string& entry) {
    constexpr std::size_t warps = 400;
    const std::vector<int> indices = indices_in_runs(warps);
    std::vector<T> values(length);
    std::iota(values.begin(), values.end(), T{7});
    Bench bench(accesses());
    const Parameter read = bench.output<T>("read", indices.size());
    const Parameter written = bench.output<T>("written", warps * length, Role::scratch);
    bench.launch(entry, {warps}, {32},
                 {bench.input("at", indices), bench.input("in", values), read, written});
    bench.run();
    std::vector<T> reads(indices.size());
    std::vector<T> writes(warps * length);
    for (std::size_t thread = indices.size(); thread-- > 0;) {
        reads[thread] = 1001 * values[indices[thread]];
        writes[thread / 32 * length + indices[thread]] = static_cast<T>(thread % 32 + 1);
    }
    EXPECT_EQ(bench.read<T>(read), reads);
    EXPECT_EQ(bench.read<T>(written), writes);
}

TEST(Shortcuts, LanesInRunsGetTheirOwnWordsAndTheLowestStoreWins) {
    expect_each_lane_gets_its_own<std::int32_t>("narrow");
    expect_each_lane_gets_its_own<std::int64_t>("wide");
}

TEST(Shortcuts, ARunThatStraysIsStillAFault) {
    const auto failure = [](const std::string& entry, int start) {
        Bench bench(accesses());
        const Parameter buffer = bench.input("x", std::vector<int>(length), Role::inout);
        std::vector parameters{buffer, Bench::scalar(start)};
        if (entry == "load") parameters.push_back(bench.output<int>("out", 32));
        bench.launch(entry, {1}, {32}, parameters);
        return bench.failure();
    };
    for (const char* entry : {"load", "store"}) {
        EXPECT_EQ(failure(entry, 128), "no failure");
        EXPECT_THAT(failure(entry, 132), HasSubstr("at byte 256 of 'x' (256 bytes), by thread (31, 0, 0)"));
        EXPECT_THAT(failure(entry, -4), HasSubstr("at byte -4 of 'x'"));
        EXPECT_THAT(failure(entry, 2), HasSubstr("misaligned"));
    }
}

TEST(Shortcuts, AWarpsPowersOfTwoAreThoseOfTheUnit) {
    // Every fraction near the table's two ends, both sides of each whole number, and bits of all kinds.
    std::vector<float> arguments;
    for (int step = 0; step < 1 << 17; ++step)
        for (const float sign : {1.0F, -1.0F})
            arguments.push_back(sign * static_cast<float>(step) * 0x1p-23F);
    for (int whole = -160; whole < 160; ++whole)
        for (const float toward : {-200.0F, static_cast<float>(whole), 200.0F})
            arguments.push_back(std::nextafter(static_cast<float>(whole), toward));
    std::mt19937 random(19);  // NOLINT(cert-msc51-cpp)
    while (arguments.size() < 1 << 19) {
        arguments.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
        arguments.push_back(static_cast<float>(static_cast<std::int32_t>(random())) * 0x1p-29F);
    }
    Bench bench(accesses());
    const Parameter plain = bench.output<float>("y", arguments.size());
    const Parameter flushed = bench.output<float>("flushed", arguments.size(), Role::scratch);
    bench.launch("power", {1 << 11}, {256}, {bench.input("x", arguments), plain, flushed});
    bench.run();
    for (const bool ftz : {false, true}) {
        const auto results = bench.read<std::uint32_t>(ftz ? flushed : plain);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const float wanted = ftz && i % 5 == 0 ? 0.0F : hopper::ex2_approx(arguments[i], ftz);
            ASSERT_EQ(results[i], std::bit_cast<std::uint32_t>(wanted)) << arguments[i];
        }
    }
}

}  // namespace
}  // namespace flagsweep::test

#include <iostream>
#include <sstream>

#include "backend/emulator/emulator.hpp"
#include "backend/gpu/gpu.hpp"
#include "base/files.hpp"
#include "hopper/results.hpp"
#include "support/support.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep::hopper {
namespace {

/// Another release may make other code of the same source.
constexpr std::string_view recorded_nvrtc = "13.0";

void expect_recording(const std::vector<NamedResult>& results, const std::string& file) {
    std::istringstream recording(read_file(test::project_path("tests/backend/hopper/recorded/" + file)));
    std::string line;
    for (const NamedResult& result : results) {
        ASSERT_TRUE(std::getline(recording, line)) << file << " ends before " << result.name;
        EXPECT_EQ(result.line(), line);
    }
    EXPECT_FALSE(std::getline(recording, line)) << "nothing ran for " << line;
}

TEST(Recorded, EveryInstructionGivesTheDevicesBits) {
    expect_recording(instruction_results(*make_emulator()), "instructions.tsv");
}

TEST(Recorded, MatrixInstructionsGiveTheDevicesBits) {
    if (nvrtc_info().version != recorded_nvrtc) GTEST_SKIP() << "some forms need NVRTC " << recorded_nvrtc;
    const auto emulator = make_emulator();
    expect_recording(matrix_results({emulator.get()}, 0, 8).front(), "matrices.tsv");
}

TEST(Recorded, RandomKernelsGiveTheDevicesBits) {
    if (nvrtc_info().version != recorded_nvrtc) GTEST_SKIP() << "recorded with NVRTC " << recorded_nvrtc;
    const auto emulator = make_emulator();
    expect_recording(random_kernel_results({emulator.get()}, 0, 80).front(), "kernels.tsv");
}

TEST(GpuEmulator, AgreesOnEveryInstruction) {
    SKIP_WITHOUT_GPU();
    const std::vector<NamedResult> device = instruction_results(*make_gpu_backend());
    const std::vector<NamedResult> emulated = instruction_results(*make_emulator());
    ASSERT_EQ(emulated.size(), device.size());
    for (std::size_t index = 0; index < device.size(); ++index)
        EXPECT_EQ(emulated[index].line(), device[index].line());
}

TEST(GpuEmulator, AgreesOnAMillionMatrixProducts) {
    SKIP_WITHOUT_GPU();
    constexpr std::size_t trials = 128;
    const auto gpu = make_gpu_backend();
    const auto emulator = make_emulator();
    std::size_t products = 0;
    for (std::uint64_t seed = 1000; products < 1'000'000; ++seed) {
        const auto results = matrix_results({gpu.get(), emulator.get()}, seed, trials);
        for (std::size_t index = 0; index < results[0].size(); ++index) {
            const NamedResult& device = results[0][index];
            EXPECT_TRUE(device.values == results[1][index].values) << device.name << ", seed " << seed;
            if (device.name.starts_with("mma") || device.name.starts_with("wmma.mma")) products += trials;
        }
    }
    std::cout << products << " products\n";
}

TEST(GpuEmulator, AgreesOnNinetyNinePercentOfRandomOutputs) {
    SKIP_WITHOUT_GPU();
    constexpr std::uint64_t first_seed = 200'000;
    const auto gpu = make_gpu_backend();
    const auto emulator = make_emulator();
    const auto results = random_kernel_results({gpu.get(), emulator.get()}, first_seed, first_seed + 3000);
    std::size_t differing = 0;
    for (std::size_t index = 0; index < results[0].size(); ++index) {
        if (results[0][index].values == results[1][index].values) continue;
        ++differing;
        std::cout << results[1][index].name
                  << (results[1][index].is_uncertain ? " differs, as noted\n" : " differs\n");
    }
    std::cout << differing << " of " << results[0].size() << " outputs differ\n";
    EXPECT_LE(100 * differing, results[0].size());
}

}  // namespace
}  // namespace flagsweep::hopper

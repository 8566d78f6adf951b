#include <sstream>

#include "base/files.hpp"
#include "harness.hpp"

namespace flagsweep::test {
namespace {

// The recording has a line of hexadecimal words for each row, from an H200 with CUDA 13.0.
TEST(Probes, WhatPtxLeavesOpenIsAsOnAGpu) {
    const auto folder = project_path("tests/backend/emulator/probes");
    std::istringstream recording(read_file(folder / "unspecified.h200.txt"));
    std::vector<std::uint64_t> expected;
    for (std::uint64_t word = 0; recording >> std::hex >> word;) expected.push_back(word);
    ASSERT_FALSE(expected.empty());

    std::vector<std::uint64_t> in(96);
    for (std::size_t index = 0; index < in.size(); ++index)
        in[index] = (index + 1) * 0x9e3779b97f4a7c15 >> 32;
    Bench bench(compiled(read_file(folder / "unspecified.cu")));
    const Parameter out = bench.output<std::uint64_t>("out", expected.size());
    bench.launch("probe", {1}, {32}, {bench.input("in", in), out});
    bench.run();
    const auto results = bench.read<std::uint64_t>(out);
    for (std::size_t index = 0; index < results.size(); ++index)
        EXPECT_EQ(results[index], expected[index]) << "row " << index / 32 << ", lane " << index % 32;
}

}  // namespace
}  // namespace flagsweep::test

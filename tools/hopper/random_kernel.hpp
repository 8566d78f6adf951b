#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flagsweep::hopper {

/// An arithmetic kernel of the kind that people write, and the flags to compile it with. Its entry is
///
///     probe(const double* in, double* out, float f, float g, double d, int n)
///
/// and both arrays hold one row of `threads` values after another.
struct RandomKernel {
    static constexpr unsigned threads = 64;
    static constexpr unsigned input_rows = 48;
    static constexpr unsigned output_rows = 4;
    static constexpr int largest_n = 40;

    std::string source;
    std::vector<std::string> options;
    int n = 0;
    std::vector<double> inputs;
};

/// The same on every machine. Recorded results stop matching if the generator is changed.
RandomKernel make_random_kernel(std::uint64_t seed);

}  // namespace flagsweep::hopper

// Prints runner/backend/emulator/hopper/coefficients.cpp, fitted to the first GPU's results.
#include <fmt/core.h>

#include <exception>

#include "backend/gpu/gpu.hpp"
#include "hopper/fit.hpp"
#include "hopper/harness.hpp"

int main() try {
    using flagsweep::hopper::run_snippets;
    using flagsweep::hopper::Snippet;
    const auto gpu = flagsweep::make_gpu_backend();
    const auto measure = [&](std::string_view opcode, std::span<const std::uint32_t> arguments) {
        const Snippet snippet = Snippet::of(std::string(opcode), 1, 32, 32);
        const auto results =
            run_snippets(*gpu, {&snippet, 1}, {arguments.begin(), arguments.end()}, arguments.size());
        return std::vector<std::uint32_t>(results.begin(), results.end());
    };
    fmt::print("{}", flagsweep::hopper::fit_coefficients_file(measure));
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
}

// Prints a back end's results as digests, for the recordings in tests/backend/hopper or for `diff`.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "backend/emulator/emulator.hpp"
#include "backend/gpu/gpu.hpp"
#include "hopper/random_kernel.hpp"
#include "hopper/results.hpp"

namespace {

constexpr const char* usage = R"(usage: record_results gpu|emulator instructions [--values]
       record_results gpu|emulator kernels FIRST_SEED END_SEED [--values]
       record_results gpu|emulator matrices SEED TRIALS [--values]
       record_results source SEED
)";

int record(std::vector<std::string> words) {
    namespace hopper = flagsweep::hopper;
    const bool with_values = std::erase(words, "--values") > 0;
    if (words.size() == 2 && words[0] == "source") {
        const hopper::RandomKernel kernel = hopper::make_random_kernel(std::stoull(words[1]));
        fmt::print("// {}\n{}", fmt::join(kernel.options, " "), kernel.source);
        return 0;
    }
    const bool instructions = words.size() == 2 && words[1] == "instructions";
    const bool kernels =
        words.size() == 4 && words[1] == "kernels" && std::stoull(words[2]) <= std::stoull(words[3]);
    const bool matrices = words.size() == 4 && words[1] == "matrices" && std::stoull(words[3]) % 8 == 0;
    if (!(instructions || kernels || matrices) || (words[0] != "gpu" && words[0] != "emulator")) {
        fmt::print(stderr, "{}", usage);
        return 2;
    }
    const auto backend = words[0] == "gpu" ? flagsweep::make_gpu_backend() : flagsweep::make_emulator();
    const std::vector<hopper::NamedResult> results =
        instructions ? hopper::instruction_results(*backend)
        : matrices
            ? hopper::matrix_results({backend.get()}, std::stoull(words[2]), std::stoull(words[3]))[0]
            : hopper::random_kernel_results({backend.get()}, std::stoull(words[2]), std::stoull(words[3]))[0];
    for (const hopper::NamedResult& result : results) {
        fmt::print("{}{}\n", result.line(), result.is_uncertain ? "\tuncertain" : "");
        if (with_values) fmt::print("    {:x}\n", fmt::join(result.values, " "));
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) try {
    return record({argv + 1, argv + argc});
} catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
}

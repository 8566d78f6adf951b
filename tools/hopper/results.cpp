#include "hopper/results.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "base/parallel.hpp"
#include "hopper/random_kernel.hpp"

namespace flagsweep::hopper {
namespace {

void append_kernel_results(Backend& backend, std::uint64_t seed, const RandomKernel& kernel,
                           const Module& module, std::vector<NamedResult>& results) {
    Words input;
    for (const double value : kernel.inputs) input.push_back(std::bit_cast<std::uint64_t>(value));
    const ProbeRun run = {
        .input = input,
        .output_words = RandomKernel::output_rows * RandomKernel::threads,
        .threads = RandomKernel::threads,
        .scalars = {scalar_parameter(0.7312F, ElementType::f32), scalar_parameter(-1.2345F, ElementType::f32),
                    scalar_parameter(0.8379, ElementType::f64),
                    scalar_parameter(kernel.n, ElementType::i32)}};
    ProbeResult result = run_probe(backend, module, run);
    for (std::uint64_t& word : result.output) {
        if (std::isnan(std::bit_cast<double>(word))) word = ~std::uint64_t{0};
    }
    for (unsigned row = 0; row < RandomKernel::output_rows; ++row) {
        const auto first = result.output.begin() + row * RandomKernel::threads;
        results.push_back({fmt::format("kernel {} output {}", seed, row),
                           Words(first, first + RandomKernel::threads), !result.notes.empty()});
    }
}

}  // namespace

std::string NamedResult::line() const {
    return fmt::format("{}\t{:016x}", name, digest_of(std::as_bytes(std::span(values))).low);
}

std::vector<std::vector<NamedResult>> random_kernel_results(const std::vector<Backend*>& backends,
                                                            std::uint64_t first, std::uint64_t end) {
    std::vector<Module> modules(end - first);
    parallel_for(modules.size(), 1, [&](std::size_t index, std::size_t /*end*/) {
        const RandomKernel kernel = make_random_kernel(first + index);
        modules[index] = compile_probe(kernel.source, kernel.options);
    });
    std::vector<std::vector<NamedResult>> results(backends.size());
    for (std::uint64_t seed = first; seed < end; ++seed) {
        const RandomKernel kernel = make_random_kernel(seed);
        for (std::size_t index = 0; index < backends.size(); ++index) {
            append_kernel_results(*backends[index], seed, kernel, modules[seed - first], results[index]);
        }
    }
    return results;
}

}  // namespace flagsweep::hopper

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "model/backend.hpp"

/// Runs kernels of the form `extern "C" __global__ void probe(const u64* in, u64* out, scalars...)`.
namespace flagsweep::hopper {

using Words = std::vector<std::uint64_t>;

/// In `pattern`, (a|b) stands for each alternative in turn.
std::vector<std::string> each_alternative(const std::string& pattern);

Module compile_probe(const std::string& source, const std::vector<std::string>& options = {});

struct ProbeRun {
    std::span<const std::uint64_t> input;
    std::size_t output_words = 0;
    /// Up to 256 form one block; more must be a multiple of 256.
    std::size_t threads = 0;
    std::vector<Parameter> scalars;
};

struct ProbeResult {
    Words output;
    std::vector<std::string> notes;
};

ProbeResult run_probe(Backend& backend, const Module& module, const ProbeRun& run);

template <class Scalar>
Parameter scalar_parameter(Scalar value, ElementType type) {
    Parameter parameter = {.type = type, .bytes = std::vector<std::byte>(sizeof value)};
    std::memcpy(parameter.bytes.data(), &value, sizeof value);
    return parameter;
}

/// PTX that writes %0 from %1, %2 and %3, and the widths of those in bits.
struct Snippet {
    std::string ptx;
    unsigned result_bits = 32;
    unsigned source_bits = 32;

    /// "add.rn.f32 %0, %1, %2;"
    static Snippet of(const std::string& opcode, unsigned sources, unsigned result_bits,
                      unsigned source_bits);
    unsigned source_count() const;
};

/// Runs every snippet on every set of operands. `operands` holds a column for each of %1, %2 and %3 that is
/// used, one after another; the result has a column for each snippet.
Words run_snippets(Backend& backend, std::span<const Snippet> snippets, const Words& operands,
                   std::size_t rows);

}  // namespace flagsweep::hopper

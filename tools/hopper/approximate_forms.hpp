#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/backend.hpp"

/// Compares the functions of approximate.hpp with a back end, on more arguments than the emulator could run.
namespace flagsweep::hopper {

struct ApproximateForm {
    std::string_view opcode;
    unsigned bits = 32;
    unsigned sources = 1;
    std::uint64_t (*model)(std::uint64_t a, std::uint64_t b) = nullptr;
};

std::span<const ApproximateForm> approximate_forms();

/// For an f32 form with one source: how many of the 65,536 runs of 65,536 consecutive arguments have
/// another checksum on the back end.
std::size_t count_differing_runs(Backend& backend, const ApproximateForm& form);

/// How many of `count` arguments give other bits on the back end. They are random bits, or for the 16-bit
/// forms every argument in turn. `count` is a multiple of 256.
std::size_t count_differing_samples(Backend& backend, const ApproximateForm& form, std::size_t count);

}  // namespace flagsweep::hopper

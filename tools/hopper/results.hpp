#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hopper/harness.hpp"

/// What is compared between the back ends.
namespace flagsweep::hopper {

struct NamedResult {
    std::string name;
    Words values;
    /// The back end said that it may differ from a GPU here.
    bool is_uncertain = false;

    /// The name, a tab and a digest of the values: a line of a recording.
    std::string line() const;
};

/// One result for each form of each arithmetic instruction, over all pairs of 96 awkward values.
std::vector<NamedResult> instruction_results(Backend& backend);

/// One result for each form of each matrix instruction, for each back end. `trials` is a multiple of 8.
std::vector<std::vector<NamedResult>> matrix_results(const std::vector<Backend*>& backends,
                                                     std::uint64_t seed, std::size_t trials);

/// The three operand columns that `instruction_results` uses for a type such as "f32" or "s16".
Words awkward_operands(const std::string& type);

/// One result for each output of each kernel with a seed in [first, end), for each back end. All NaNs are
/// made the same, as they are in a row's `result_id`.
std::vector<std::vector<NamedResult>> random_kernel_results(const std::vector<Backend*>& backends,
                                                            std::uint64_t first, std::uint64_t end);

}  // namespace flagsweep::hopper

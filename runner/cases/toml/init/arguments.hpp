#pragma once

#include <string>
#include <vector>

#include "cases/toml/init/survey.hpp"

namespace flagsweep {

/// A kernel's `args`, and the params that they rely on.
struct StarterArguments {
    std::vector<std::string> lines;
    /// The integer scalars, which are taken to be sizes.
    std::vector<std::string> sizes;
    std::vector<std::string> given_sizes;  // for each: what the file's own launch passes, or nothing
    /// The param that gives each buffer's length: a one-dimensional kernel's only size, or a new one.
    std::string length;
    bool uses_length = false;
    /// The param that gives each size of PyTorch's accessors. Empty if there are none.
    std::string side;
    std::vector<std::pair<std::string, ElementType>> outputs;
    /// Whether some data has no element type in the config, so that it cannot be widened.
    bool has_raw_data = false;
};

StarterArguments starter_arguments(const KernelSurvey& kernel);

}  // namespace flagsweep

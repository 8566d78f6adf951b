#pragma once

#include <string>
#include <vector>

#include "cases/toml/config/config.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {

/// The kernel's own, the config's, or all combinations of the math flags.
const VariantChoice& variant_choice(const Config& config, const KernelConfig& kernel);

/// The kernel's distinct variants, baseline first. Remarks on dropped options and repeats go to `notes`.
std::vector<Variant> expand_variants(const Config& config, const KernelConfig& kernel,
                                     std::vector<std::string>& notes);

/// The kernel under one line of options.
Variant variant_of(const KernelConfig& kernel, const Text& line, std::vector<std::string>& notes);

/// The kernel's `options`, translated, with those that nvcc takes from the environment.
std::vector<std::string> fixed_options(const KernelConfig& kernel, std::vector<std::string>& notes);

/// The label that options have on top of `fixed`, however they are spelt or ordered.
std::string label_of(const Text& options, const std::vector<std::string>& fixed,
                     Compiler compiler = Compiler::nvrtc);

}  // namespace flagsweep

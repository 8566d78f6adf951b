#pragma once

#include "cases/toml/plan/plan.hpp"

/// What `--kernel` and `--variant` choose, for the studies that look at a part of a sweep.
namespace flagsweep {

/// Throws InputError if there is none.
std::vector<const Case*> chosen_cases(const Plan& plan, const std::vector<std::string>& kernels);

/// From a label, or from options as typed for nvcc. It need not be one of the kernel's variants.
Variant chosen_variant(const Config& config, const Sources& kernel, const std::string& wanted);

}  // namespace flagsweep

#pragma once

#include <string>
#include <vector>

#include "toolchain/source/declarations.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// A kernel or a variable that the config names, and how to name it to NVRTC.
struct NamedEntity {
    const Declaration* declaration = nullptr;
    Tokens expression;
};

/// Reads `scale<float, 4>`, `dsp::scale<float, 4>`, `scale(float*, int)` or a mangled name.
/// Throws VariantFailure with the kernels that the file has.
NamedEntity find_kernel(const Unit& unit, const Outline& outline, const std::string& entry);

/// The same, but a template needs no arguments.
const Declaration& kernel_named(const Unit& unit, const Outline& outline, const std::string& entry);

/// Throws VariantFailure with the variables that the file has.
NamedEntity find_variable(const Unit& unit, const Outline& outline, const std::string& symbol);

/// The definitions of kernels, without specialisations, in the file's order.
std::vector<const Declaration*> kernels_of(const Outline& outline);

bool is_device_variable(const Declaration& declaration);

}  // namespace flagsweep

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/diagnosis.hpp"
#include "model/variant.hpp"

namespace flagsweep {

/// What a kernel's user writes, and so the terms in which advice is given. `python` is CUDA C++ that the
/// Python package launches.
enum class Framework : std::uint8_t { none, python, cupy, numba, triton };

/// From `python` on, in the same order.
inline constexpr std::array<std::string_view, 4> framework_names{"python", "cupy", "numba", "triton"};

/// Puts the framework's own names for those of CUDA C++ and of the config. A second call changes nothing.
void translate_advice(Diagnosis& diagnosis, Framework framework);

/// How a user of the framework gets the variant. Empty where a compiler's command says it.
std::string setting_in(Framework framework, const Variant& variant);

/// Whether a row's `compile_with` came from `setting_in`.
bool is_frameworks_setting(std::string_view compile_with);

/// Which options a variant can have, where that is not all of nvcc's. Else empty.
std::string_view options_of(Framework framework);

}  // namespace flagsweep

#pragma once

#include "model/diagnosis.hpp"

namespace flagsweep {

/// With the usual cure for the cause.
Diagnosis diagnosis_of(const std::string& cause, std::string evidence, SourcePosition position = {});

/// Where that cure would not do.
namespace advice {
inline constexpr const char* on_race_between_blocks =
    "A bug: no barrier orders two blocks. Write to a second buffer, split the kernel into two launches, or "
    "use an atomic.";
inline constexpr const char* on_unset_memory =
    "Give it a value on every path. Local variables and shared memory start with whatever was there before.";
inline constexpr const char* on_underflow =
    "The values are too small for their type. Scale them up first, work with logarithms, or use a type with "
    "more range.";
}  // namespace advice

}  // namespace flagsweep

#pragma once

#include <optional>

#include "toolchain/source/tokens.hpp"

namespace flagsweep {

/// The truth of an `#if` expression whose macros are expanded. Names count as 0. Nothing if it is
/// malformed, or needs more than integer arithmetic.
std::optional<bool> evaluate_condition(TokenSpan expression);

}  // namespace flagsweep

#pragma once

#include <string>

#include "base/status.hpp"
#include "toolchain/source/selection.hpp"

namespace flagsweep {

VariantFailure cannot_promote(const SourcePosition& position, const std::string& reason);

/// Throws for the first thing in the code that depends on f32's bits or size, or has no f64 form.
void refuse_obstacles(const Unit& unit, const Selection& selection, const std::vector<Tokens>& expressions);

/// Whether a name is that of a type below f32, such as `half`, or of a conversion to one.
bool is_narrow_float(const std::string& name);

/// Whether a number is a literal of type `float`.
bool is_f32_literal(const Token& token);

}  // namespace flagsweep

#pragma once

#include <string>
#include <vector>

#include "compile/diagnostics.hpp"
#include "compile/source/selection.hpp"
#include "model/status.hpp"

namespace flagsweep {

/// Rewrites the selected code and the name expressions so that all f32 becomes f64. Returns the
/// declarations to put before the code. Throws VariantFailure (`unsupported`) for what would then
/// compute something else, or stay in f32.
std::string promote_to_double(const Unit& unit, Selection& selection, std::vector<Tokens>& expressions);

/// Explains an error that the source has only once it is promoted.
VariantFailure promotion_failure(const Unit& unit, const Selection& selection, CompilerError error);

}  // namespace flagsweep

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

/// The `double` overloads and specialisations that would collide with their promoted `float` twins.
/// None if the rest of the code has an f64 value, which could choose one of them.
std::set<const Declaration*> unused_f64_twins(const Unit& unit, const Selection& selection,
                                              const std::vector<Tokens>& expressions);

/// Explains an error that the source has only once it is promoted.
VariantFailure promotion_failure(const Unit& unit, const Selection& selection, CompilerError error);

}  // namespace flagsweep

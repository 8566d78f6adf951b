#pragma once

#include <string>
#include <vector>

#include "base/status.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/source/selection.hpp"

namespace flagsweep {

/// Rewrites the selected code and the name expressions so that all f32 becomes f64. Returns the
/// declarations to put before the code. Throws VariantFailure (`unsupported`) for what would then
/// compute something else, or stay in f32.
std::string promote_to_double(const Unit& unit, Selection& selection, std::vector<Tokens>& expressions);

/// The overloads and specialisations that an f32 kernel does not call: those for narrower types, and those
/// for `double`, which would collide with their promoted twins or be chosen in their place.
std::set<const Declaration*> overloads_for_other_types(const Unit& unit, const Selection& selection);

/// Throws VariantFailure if one of `left_out` is for `double`, and the rest of the code, which is
/// `selection`, has an f64 value that could choose it.
void refuse_if_f64_twin_is_used(const Unit& unit, const Selection& selection,
                                const std::vector<Tokens>& expressions,
                                const std::set<const Declaration*>& left_out);

/// Explains an error that the source has only once it is promoted.
VariantFailure promotion_failure(const Unit& unit, const Selection& selection, CompilerError error);

}  // namespace flagsweep

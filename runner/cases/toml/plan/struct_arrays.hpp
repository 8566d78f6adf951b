#pragma once

#include "cases/toml/plan/steps.hpp"

namespace flagsweep {

/// Gives the buffer of an array of structs its type, shape and contents: the fields' type if they have one
/// and no gaps, and otherwise bytes. Returns a view of each field, from the buffer's start.
std::vector<DeclaredView> plan_struct_array(const CaseSource& source, const Argument& argument,
                                            Buffer& buffer);

}  // namespace flagsweep

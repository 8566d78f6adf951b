#pragma once

#include "cases/toml/plan/steps.hpp"

namespace flagsweep {

/// Empty if the argument has none.
Shape declared_shape(const Argument& argument, const ValueType& type, const Scope& scope);

/// Refuses a size that is far beyond any machine's, before a sum of sizes can overflow.
void require_possible_size(const Argument& argument, const Shape& shape, ElementType type,
                           double padding = 1);

/// Gives the buffer the argument's `init`, `values` or `file`, and their shape if it has none yet.
void plan_contents(const CaseSource& source, const Argument& argument, Buffer& buffer,
                   const std::string& field = "");

Contents contents_of_file(const std::shared_ptr<const PlannedFile>& planned, const Shape& shape);

}  // namespace flagsweep

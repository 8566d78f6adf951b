#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/array.hpp"
#include "expr/expression.hpp"

namespace flagsweep {

/// Throws the InputError that `generate` would for a wrong name, function or bound, without drawing.
void check_generator(const Expression& init, const Scope& scope, ElementType type);

/// Fills `into` with `init` at each flat index `i`. The bits depend on the seed and the name alone.
void generate(const Expression& init, const Scope& scope, std::uint64_t seed, std::string_view name,
              Array& into);

/// Writes one element. A lone literal, signed or not, is rounded once from its text. Throws InputError
/// for a fraction in an integer type, and for a finite value beyond the type's range.
void encode_scalar(const Expression& value, const Scope& scope, ElementType type, std::span<std::byte> into);

}  // namespace flagsweep

#pragma once

#include <cstddef>
#include <span>

#include "data/array.hpp"

namespace flagsweep {

/// Whether Array::widen may round the type's values.
inline bool has_remainders(ElementType type) { return type == ElementType::i64 || type == ElementType::u64; }

/// Fills `into` with what Array::widen rounds away from each element, so that the two add up to it exactly.
void widen_remainders(const Array& array, std::size_t first, std::span<double> into);

}  // namespace flagsweep

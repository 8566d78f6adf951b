#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "expr/real.hpp"
#include "model/element_type.hpp"

namespace flagsweep {

/// The finite values that a type holds.
struct ElementRange {
    long double lowest;
    long double highest;
};

const ElementRange& range_of(ElementType type);

/// Exact for every type.
long double load_element(ElementType type, const std::byte* from);

/// Rounds once. False for a fraction in an integer type, and for a value beyond the type's range.
[[nodiscard]] bool store_element(ElementType type, long double value, std::byte* into);
[[nodiscard]] bool store_element(ElementType type, const Real& value, std::byte* into);

/// Why store_element refused: "is not a whole number, as i32 needs".
std::string misfit_cause(ElementType type, long double value);

/// Rounds as a cast does, every NaN to the same bits. Values for an integer type must already fit it.
void narrow_elements(ElementType type, std::span<const double> values, std::byte* into);

}  // namespace flagsweep

#pragma once

#include <cstddef>
#include <span>

#include "data/array.hpp"

namespace flagsweep {

/// How a kernel finds a logical, row-major array in memory.
struct Layout {
    bool column_major = false;
    /// The distance between rows (or columns), counted in whole vectors; 0 means no padding.
    std::size_t leading_dimension = 0;
    /// Above 1, the array's last axis is a vector's lanes, which always stay together.
    std::size_t lanes = 1;

    bool operator==(const Layout&) const = default;
};

/// The length of the rows (or columns) that lie unbroken in memory: the least leading dimension.
std::size_t line_length(const Shape& shape, const Layout& layout);

/// Padding included.
std::size_t stored_elements(const Shape& shape, const Layout& layout);

/// Whether the stored bytes are the logical ones.
bool is_plain(const Shape& shape, const Layout& layout);

/// Padding is filled with NaN bytes, so that a kernel that reads it shows.
MappedMemory to_storage(const Array& logical, const Layout& layout);

Array from_storage(MappedMemory stored, ElementType type, const Shape& shape, const Layout& layout);

}  // namespace flagsweep

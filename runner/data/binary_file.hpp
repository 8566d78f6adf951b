#pragma once

#include <cstddef>
#include <fstream>
#include <memory>
#include <string>

#include "data/array.hpp"
#include "data/data_file.hpp"

namespace flagsweep {

/// Where and how a binary file keeps its numbers. The file is known to be of just that size.
struct BinaryLayout {
    std::size_t offset = 0;
    ElementType type = ElementType::f32;
    bool is_extended = false;  // NumPy's longdouble, in place of `type`
    bool is_complex = false;   // the last axis of `shape` holds the two parts, in either order of the others
    bool is_swapped = false;
    bool is_column_major = false;
    Shape shape;
    /// In a file of records, `offset` is the first one's field, and these are the sizes of a record and of
    /// that field.
    std::size_t record_bytes = 0;
    std::size_t field_bytes = 0;
    /// In place of the file's own bytes, if it is an archive.
    std::shared_ptr<const MappedMemory> unpacked;
    std::string note;  // on a type that had to be assumed

    std::size_t element_bytes() const { return is_extended ? sizeof(long double) : traits(type).bytes; }
};

/// Reads the bytes that a layout describes, from their start.
class StoredBytes {
public:
    StoredBytes(const DataFile& file, const BinaryLayout& layout);

    std::size_t position() const { return position_; }
    std::size_t size() const { return size_; }
    void skip(std::size_t count);
    /// False if too few are left.
    [[nodiscard]] bool read(std::span<std::byte> into);

private:
    std::shared_ptr<const MappedMemory> unpacked_;
    std::ifstream stream_;
    std::size_t size_;
    std::size_t position_ = 0;
};

/// A raw file holds the buffer's own type; a reference's may hold f64 instead.
BinaryLayout raw_layout(const DataFile& file, bool is_reference);

/// A `.npy` header calls x86's 80 bits and ARM's binary128 by one name. Throws InputError for the other kind.
void require_native_long_doubles(const DataFile& file, const BinaryLayout& layout);

/// Reads the numbers only if one of them could fail to convert.
Shape check_binary(const DataFile& file, const BinaryLayout& layout);
Array read_binary(const DataFile& file, const BinaryLayout& layout, Sharing sharing);
TrueValues read_binary_truth(const DataFile& file, const BinaryLayout& layout);

}  // namespace flagsweep

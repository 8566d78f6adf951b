#pragma once

#include <string_view>

#include "data/binary_file.hpp"

namespace flagsweep {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Of a `.npy`, or an array of a `.npz`. Reads the header, and checks it against the file's size. Throws
/// InputError.
BinaryLayout npy_layout(const DataFile& file);

}  // namespace flagsweep

#pragma once

#include <string>

#include "base/mapped_memory.hpp"
#include "data/data_file.hpp"

/// A `.npz` is a ZIP archive of `.npy` files. These throw InputError.
namespace flagsweep {

/// The name of the array that `file` means.
std::string npz_array_name(const DataFile& file);

/// That array's `.npy` file, checked against its CRC.
MappedMemory unpack_npz_array(const DataFile& file);

}  // namespace flagsweep

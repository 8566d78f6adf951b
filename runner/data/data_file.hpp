#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "data/array.hpp"

namespace flagsweep {

/// A `.npy`, `.npz`, `.csv` or `.bin` file, and what the config wants of it.
struct DataFile {
    std::filesystem::path path;
    SourcePosition named_at;
    ElementType type = ElementType::f32;
    std::optional<Shape> shape;  // absent: the file's own
    std::string field;           // the one to read, if the file holds records
    /// Of a `.npz`. Absent: the archive's only array, or else the one named like `buffer`.
    std::optional<std::string> array;
    std::string buffer;
};

/// Takes "x.npz:w" apart into the file and its array. Any other name is all file.
std::pair<std::string, std::optional<std::string>> split_array_name(const std::string& name);

bool is_npz(const std::filesystem::path& path);

struct FileReading {
    Shape shape;  // that the array will have
    /// What was left out, if anything was: "x.csv: read 2 x 2; skipped the heading in row 1 ('a')".
    std::string note;
};

/// Checks the whole file as `read_data_file` would.
FileReading check_data_file(const DataFile& file);

/// What reading loses: "x.npy's f32 to f16 (63 of 64 values changed)". Empty if it loses nothing.
std::string rounding_of(const DataFile& file);

/// Throws InputError naming file, row and column.
Array read_data_file(const DataFile& file, Sharing sharing);

/// Another program's result, at the file's own precision. `file.type` is the output's type.
TrueValues read_true_values(const DataFile& file);

/// Checks the whole file as `read_true_values` would, which takes more than an input may hold.
FileReading check_true_values(const DataFile& file);

/// Writes a version 1 `.npy` file, atomically; bf16 is stored as `<u2`, and fp8 as `|u1`.
void write_npy(const std::filesystem::path& path, const Array& array);

}  // namespace flagsweep

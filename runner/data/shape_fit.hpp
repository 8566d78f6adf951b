#pragma once

#include "data/array.hpp"
#include "data/data_file.hpp"

namespace flagsweep {

/// Whether one shape is the other with neighbouring axes joined. A transposed matrix is not.
bool shapes_fit(const Shape& found, const Shape& wanted);

/// The shape of the array that a file of shape `found` gives. `remark` ends the message of a misfit.
Shape fitted_shape(const DataFile& file, const Shape& found, std::string_view remark = "");

/// At the place in the config that names the file: "'x.npy' <cause>".
InputError data_file_error(const DataFile& file, std::string_view cause);

}  // namespace flagsweep

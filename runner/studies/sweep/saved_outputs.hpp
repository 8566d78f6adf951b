#pragma once

#include <filesystem>

namespace flagsweep {

/// Whether the file holds the output whose result_id it is named after.
bool is_saved_whole(const std::filesystem::path& path);

/// Removes the saved outputs that do not, so that they are made again. Other files stay.
void remove_damaged_outputs(const std::filesystem::path& folder);

}  // namespace flagsweep

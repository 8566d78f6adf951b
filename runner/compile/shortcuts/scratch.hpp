#pragma once

#include <filesystem>
#include <functional>

#include "process/descriptor.hpp"

namespace flagsweep {

/// The file that `write` makes at the path it is given, open and without a name, so that it goes when its
/// process does. None if there is no room for it, or `write` made none.
Descriptor nameless_file(const std::function<void(const std::filesystem::path&)>& write);

/// Removes what a process that was killed during `write` left in the temporary folder.
void remove_abandoned_scratch();

}  // namespace flagsweep

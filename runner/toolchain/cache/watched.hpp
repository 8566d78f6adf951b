#pragma once

#include <string>
#include <vector>

#include "base/digest.hpp"

namespace flagsweep {

/// What an outside preprocessor read, and where it would have found other files had they been there.
struct WatchedFiles {
    std::vector<std::string> files;
    std::vector<std::string> folders;
    std::vector<std::string> names;  // as in an #include
    Digest state;

    /// Of each file's content, and of which names exist in which folders.
    Digest present_state() const;
};

}  // namespace flagsweep

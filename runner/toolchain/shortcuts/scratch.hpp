#pragma once

#include <filesystem>
#include <functional>

#include "base/descriptor.hpp"

namespace flagsweep {

/// A new folder in the temporary folder. Empty if none can be made.
std::filesystem::path make_scratch_folder();

/// A scratch folder is in use for as long as some process holds its lock. The holder removes it and its
/// files.
class ScratchClaim {
public:
    explicit ScratchClaim(std::filesystem::path path);
    ScratchClaim(const ScratchClaim&) = delete;
    ScratchClaim& operator=(const ScratchClaim&) = delete;
    ~ScratchClaim();

    bool is_held() const { return static_cast<bool>(folder_); }
    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    Descriptor folder_;
};

/// The file that `write` makes at the path it is given, open and without a name, so that it goes when its
/// process does. None if there is no room for it, or `write` made none.
Descriptor nameless_file(const std::function<void(const std::filesystem::path&)>& write);

/// Removes the scratch folders of processes that were killed.
void remove_abandoned_scratch();

}  // namespace flagsweep

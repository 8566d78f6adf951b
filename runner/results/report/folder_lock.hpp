#pragma once

#include <filesystem>

#include "base/descriptor.hpp"

namespace flagsweep {

/// Lets one process at a time write a folder's reports. It leaves no file behind.
class FolderLock {
public:
    enum class IfTaken : std::uint8_t { wait, give_up };

    FolderLock(const std::filesystem::path& folder, IfTaken if_taken);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

    bool gave_up() const { return gave_up_; }

private:
    std::filesystem::path path_;
    Descriptor file_;
    bool gave_up_ = false;
};

}  // namespace flagsweep

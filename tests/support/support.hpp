#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace flagsweep::test {

/// A path inside the checkout. FLAGSWEEP_SOURCE_DIR overrides it for tests copied to a GPU node.
std::filesystem::path project_path(std::string_view relative);

bool has_gpu();

/// The text of the InputError that `action` throws, or "no error".
std::string input_error_of(const std::function<void()>& action);

/// A fresh folder, removed with all that it holds.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path write(std::string_view name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

}  // namespace flagsweep::test

#define SKIP_WITHOUT_GPU() \
    if (!::flagsweep::test::has_gpu()) GTEST_SKIP() << "no NVIDIA GPU"

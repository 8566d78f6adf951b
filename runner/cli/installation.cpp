#include "cli/installation.hpp"

#include <fmt/core.h>

#include <cctype>

namespace flagsweep {
namespace {

constexpr const char* schema_file = "flagsweep.schema.json";

std::string file_url(const std::filesystem::path& path) {
    std::string url = "file://";
    for (const unsigned char byte : path.string()) {
        const bool plain = std::isalnum(byte) != 0 ||
                           std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
        url += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return url;
}

}  // namespace

std::filesystem::path examples_folder() {
    std::error_code ignored;
    // The program is in a prefix's bin/, or in a checkout's build folder.
    const auto prefix = std::filesystem::canonical("/proc/self/exe", ignored).parent_path().parent_path();
    for (const char* folder : {"share/flagsweep/configs", "configs"})
        if (exists(prefix / folder / schema_file, ignored)) return prefix / folder;
    return {};
}

std::string schema_directive() {
    const auto folder = examples_folder();
    return folder.empty() ? "" : "#:schema " + file_url(folder / schema_file) + "\n";
}

}  // namespace flagsweep

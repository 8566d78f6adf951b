#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flagsweep {

// Why an option is dropped.
inline constexpr std::string_view for_host = "it affects only host code";
inline constexpr std::string_view for_files = "it affects only linking and output files";
inline constexpr std::string_view for_messages = "it affects only the compiler's messages";
inline constexpr std::string_view for_device =
    "kernels are compiled for the device in use, unless -arch names another";
inline constexpr std::string_view always_on = "it is always in effect";
inline constexpr std::string_view only_for_nvcc = "NVRTC does not have it; compiler = \"nvcc\" does";

struct KnownOption {
    enum Value : std::uint8_t { none, boolean, integer, word, list, paths };

    std::string name;
    std::string short_name;
    Value value;
    /// If set, NVRTC does not get the option, for this reason.
    std::string_view dropped;
    /// It depends on the release.
    bool nvrtc_may_lack = false;

    bool reaches_nvcc() const {
        return dropped != for_files && dropped != for_messages && dropped != for_device;
    }
};

/// All that `nvcc --help` lists, and a few more that build systems write.
const std::vector<KnownOption>& known_options();

/// By either name, without its dashes.
const KnownOption* find_option(const std::string& name);

}  // namespace flagsweep

#pragma once

#include <string>
#include <vector>

#include "toolchain/source/tokens.hpp"

namespace flagsweep {

/// The constants in a kernel's first `<<<...>>>`, as TOML numbers. What is no constant is empty.
struct LaunchSite {
    std::vector<std::string> grid;
    std::vector<std::string> block;
    std::string shared_bytes;
    std::vector<std::string> arguments;
};

/// Follows variables that are given a value once, before the launch.
LaunchSite find_launch_site(TokenSpan tokens, const std::string& kernel);

}  // namespace flagsweep

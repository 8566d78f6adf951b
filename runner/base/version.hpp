#pragma once

#include <string_view>

namespace flagsweep {

std::string_view version();

}  // namespace flagsweep

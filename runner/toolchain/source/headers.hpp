#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "toolchain/words.hpp"

namespace flagsweep {

/// What to do about a header that is not one of the user's.
enum class HeaderKind : std::uint8_t {
    device,   // of the toolkit, and NVRTC can compile it
    host,     // standard, or of a well-known host library: left out
    unknown,  // left out, though it may have held anything
};

HeaderKind header_kind(std::string_view name);

/// What includes a device header. `cub/cub.cuh` becomes those of its parts that NVRTC can compile.
std::string include_directives(const std::string& device_header);

/// Whether a toolkit header is CCCL's or includes CCCL.
bool brings_cccl(std::string_view name);

/// False for a device header that is slow to compile and of no use to code that has only these names.
bool is_needed(std::string_view device_header, const NameSet& names);

}  // namespace flagsweep

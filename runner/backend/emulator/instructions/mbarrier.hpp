#pragma once

#include "backend/emulator/machine/context.hpp"

namespace flagsweep::emulator {

struct BulkCopy {
    const std::byte* from = nullptr;
    std::byte* to = nullptr;
    u32 bytes = 0;
};

/// What one lane of a `cp.async.bulk` asks for. Crashes the run if that is out of bounds or misaligned.
BulkCopy locate_bulk_copy(Context& context, const Op& op, unsigned lane);

}  // namespace flagsweep::emulator

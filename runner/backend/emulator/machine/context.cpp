#include "backend/emulator/machine/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/emulator/machine/lanes.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {

void Stacks::open_frame(Extent frame, Mask lanes, u8 poison) {
    if (frame.bytes == 0) return;
    if (const u32 needed = frame.offset + frame.bytes; needed > stride_) {
        const u32 stride = std::max(needed, 2 * stride_);
        std::vector<std::byte> larger(std::size_t{stride} * warp_size);
        for (unsigned lane = 0; lane < warp_size; ++lane)
            std::copy_n(of(lane), stride_, &larger[std::size_t{lane} * stride]);
        bytes_ = std::move(larger);
        stride_ = stride;
    }
    if (lanes == all_lanes && frame.bytes == stride_)
        std::memset(bytes_.data(), poison, bytes_.size());
    else
        for (const unsigned lane : LanesIn(lanes)) std::memset(of(lane) + frame.offset, poison, frame.bytes);
}

std::string describe_thread(const Environment& launch, const std::array<u32, 3>& block, u32 thread,
                            int location) {
    const std::string place = ptx::describe_location(*launch.kernel->module, location);
    return fmt::format("thread ({}, {}, {}) of block ({}, {}, {}) {}", launch.thread_index[0][thread],
                       launch.thread_index[1][thread], launch.thread_index[2][thread], block[0], block[1],
                       block[2], place.empty() ? "in " + launch.kernel->source->name : "at " + place);
}

std::string describe_thread(const Context& context, const Op& op, unsigned lane) {
    return describe_thread(*context.launch, context.block_index, context.first_thread + lane, op.location);
}

void crash(const Context& context, const Op& op, unsigned lane, std::string_view what, Fault fault) {
    throw VariantFailure(Status::crash, fmt::format("{}, by {}", what, describe_thread(context, op, lane)),
                         fault, ptx::users_line(*context.launch->kernel->module, op.location));
}

}  // namespace flagsweep::emulator

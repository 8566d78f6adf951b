#include "backend/emulator/execute/frames.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/decode/registers.hpp"
#include "backend/emulator/trace/tracer.hpp"

namespace flagsweep::emulator {
namespace {

constexpr u32 deepest_call = 4096;

void copy_variables(Context& context, Mask lanes, const Frame& from, const std::vector<Extent>& sources,
                    const Frame& to, const std::vector<Extent>& targets) {
    for (std::size_t index = 0; index < std::min(sources.size(), targets.size()); ++index)
        for (const unsigned lane : LanesIn(lanes)) {
            const u32 source = from.stack.offset + sources[index].offset;
            const u32 target = to.stack.offset + targets[index].offset;
            const u32 bytes = std::min(sources[index].bytes, targets[index].bytes);
            std::copy_n(context.stacks.of(lane) + source, bytes, context.stacks.of(lane) + target);
            if (context.shadow != nullptr)
                context.shadow->copy_variable(context, lane, source, target, bytes);
        }
}

}  // namespace

Frame* Frames::open(Context& context, const Function& function, u32 stack_offset, Mask lanes) {
    if (free_.empty()) free_.push_back(all_.emplace_back(std::make_unique<Frame>()).get());
    Frame* frame = free_.back();
    free_.pop_back();
    frame->function = &function;
    frame->caller = nullptr;
    frame->depth = 0;
    frame->lanes = lanes;
    frame->registers.resize(std::max(frame->registers.size(), function.register_bytes / sizeof(CacheLine)));
    if (context.shadow != nullptr)
        frame->shadows.resize(
            std::max(frame->shadows.size(), function.register_bytes / sizeof(Lanes<u32>) + 1));

    const u8 poison = context.launch->poison;
    activate(context, *frame);
    // After `activate`, which would stall on reading both halves so soon after they were stored.
    context.frame = frame->stack = {stack_offset, function.stack_bytes};
    *context.at<Mask>(Slot()) = 0;
    for (const Slot slot : function.poisoned)
        std::memset(context.at<std::byte>(slot), poison, slot_bytes(slot.width));
    context.stacks.open_frame(frame->stack, lanes, poison);
    if (context.shadow == nullptr) return frame;
    for (const Slot slot : function.poisoned)
        for (unsigned word = 0; word < trace::words_in(slot); ++word)
            trace::shadow_of(context, slot, word).clear(all_lanes);
    context.shadow->open_frame(context, frame->stack, lanes);
    return frame;
}

void Frames::close_all() {
    if (free_.size() == all_.size()) return;
    free_.clear();
    for (const auto& frame : all_) close(*frame);
}

Frame* Frames::start(Context& context, Mask lanes) {
    return open(context, *context.launch->kernel->entry, 0, lanes);
}

Frame* Frames::call(Context& context, Frame& caller, const Op& op, u64 address, Mask lanes) {
    const Kernel& kernel = *context.launch->kernel;
    const auto callee = kernel.functions.find(address - region_start(function_region));
    if (callee == kernel.functions.end() || &callee->second == kernel.entry)
        crash(context, op, first_lane(lanes),
              fmt::format("call of address {:#x}, which is no device function", address));
    const Function& function = callee->second;
    const u32 stack_offset = caller.stack.offset + caller.stack.bytes;
    if (caller.depth == deepest_call || stack_offset + function.stack_bytes > most_stack_bytes)
        crash(context, op, first_lane(lanes),
              fmt::format("stack overflow after {} nested calls", caller.depth));

    Frame* frame = open(context, function, stack_offset, lanes);
    frame->caller = &caller;
    frame->call = &op;
    frame->depth = caller.depth + 1;
    copy_variables(context, lanes, caller, caller.function->calls[op.immediate].arguments, *frame,
                   function.own.arguments);
    return frame;
}

void Frames::leave(Context& context, Frame& frame, Mask lanes) {
    const Frame& caller = *frame.caller;
    copy_variables(context, lanes, frame, frame.function->own.results, caller,
                   caller.function->calls[frame.call->immediate].results);
    frame.lanes &= ~lanes;
    if (frame.lanes == 0) close(frame);
}

}  // namespace flagsweep::emulator

#pragma once

#include <memory>
#include <vector>

#include "backend/emulator/trace/cells.hpp"

namespace flagsweep::emulator {

/// One activation of a function, by the lanes that called it together.
struct Frame {
    const Function* function = nullptr;
    Frame* caller = nullptr;
    const Op* call = nullptr;  // in the caller
    u32 depth = 0;
    Extent stack;
    Mask lanes = 0;  // those that have not returned
    std::vector<CacheLine> registers;
    std::vector<trace::ShadowWord> shadows;  // of the registers, while tracing
};

/// A block's frames. The last one closed is the next one opened, since it is still in the processor's cache.
class Frames {
public:
    void close_all();
    /// Opens the kernel's frame for a warp.
    Frame* start(Context& context, Mask lanes);
    void close(Frame& frame) { free_.push_back(&frame); }
    /// Opens the callee's frame and passes the arguments.
    Frame* call(Context& context, Frame& caller, const Op& op, u64 address, Mask lanes);
    /// Passes the results back.
    void leave(Context& context, Frame& frame, Mask lanes);

private:
    Frame* open(Context& context, const Function& function, u32 stack_offset, Mask lanes);

    std::vector<std::unique_ptr<Frame>> all_;
    std::vector<Frame*> free_;
};

/// Points the context at the frame's registers and stack.
inline void activate(Context& context, Frame& frame) {
    context.banks[static_cast<std::size_t>(Bank::registers)] = frame.registers.data()->bytes.data();
    context.shadows = frame.shadows.data();
    context.frame = frame.stack;
}

}  // namespace flagsweep::emulator

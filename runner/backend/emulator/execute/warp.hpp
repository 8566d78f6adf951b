#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/emulator/execute/frames.hpp"

namespace flagsweep::emulator {

/// Why a warp stopped running.
enum class Pause : u8 {
    preempted,   // it had its share of time
    polling,     // it seems to be waiting for another warp
    gated,       // it needs the block's turn
    at_barrier,  // all its lanes have arrived at one
    stuck,       // its lanes wait for each other in different places
    exited
};

/// What a warp brings to a barrier, and what all the warps there add up to.
struct Arrival {
    u32 number = 0;
    u32 expected_threads = 0;  // 0 for the whole block
    bool waits = true;
    u32 threads = 0;
    u32 votes = 0;
};

/// 32 threads. Lanes at the same instruction form a path and execute it together. Of several paths the
/// hindmost runs, so that they merge again, unless it is polling: then the others get their turn.
class Warp {
public:
    Context& context() { return context_; }

    void start(Mask lanes, Frames& frames);
    Pause run(bool has_turn);

    /// After `run` gave Pause::at_barrier.
    Arrival arrival();
    void pass_barrier(const Arrival& total);

    /// "thread ... at kernel.cu:3 waits at a barrier"
    std::string describe_wait();
    /// The thread and line that would run next.
    std::string describe_position() const;

private:
    enum class State : u8 { ready, deferred, at_barrier, at_collective };

    struct Path {
        const Op* next = nullptr;  // a path that waits does so at the op before this one
        Frame* frame = nullptr;
        Mask lanes = 0;
        State state = State::ready;
    };

    void add(const Path& path);
    std::optional<Path> take_hindmost();
    std::optional<Pause> follow(const Op* next, Frame* frame, Mask taken, bool has_turn);
    std::optional<Pause> loop_back(Path path);
    void call(const Path& path, const Op& op);
    Pause settle();

    bool exchange_at_once(const Op& op, Mask lanes);
    void exchange_among_waiting();
    void gather(const Op& op, Mask lanes, Exchange& exchange) const;
    void scatter(const Op& op, Mask lanes, const Exchange& exchange) const;

    Context context_;
    Frames* frames_ = nullptr;
    Frame* first_frame_ = nullptr;  // null until the warp has run
    std::vector<Path> paths_;       // all but the one being followed
    Mask live_ = 0;
    u32 loops_ = 0;
    u32 polls_ = 0;
};

}  // namespace flagsweep::emulator

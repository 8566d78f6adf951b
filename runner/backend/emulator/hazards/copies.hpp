#pragma once

#include <deque>
#include <span>

#include "backend/emulator/hazards/access_history.hpp"

namespace flagsweep::emulator {

/// The emulator makes a `cp.async` at once. For the search it is in flight until its thread has waited for
/// it, and counts as written only then.
class CopiesInFlight {
public:
    void start_block() { threads_.clear(); }

    void start(u32 thread, std::span<History> target) {
        for (History& history : target) ++history.copies_in_flight;
        of(thread).copies.push_back({target, of(thread).groups});
    }
    void commit(u32 thread) { ++of(thread).groups; }

    /// For all but the latest `spared` groups. With -1, also for the copies that are in no group yet.
    void wait(u32 thread, s64 spared, u32 now) {
        auto& [copies, groups] = of(thread);
        for (; !copies.empty() && copies.front().group + spared < groups; copies.pop_front()) {
            for (History& history : copies.front().target) {
                --history.copies_in_flight;
                history.write.time = now;
            }
        }
    }

private:
    struct Copy {
        std::span<History> target;
        s64 group = 0;
    };
    struct Thread {
        std::deque<Copy> copies;
        s64 groups = 0;
    };

    Thread& of(u32 thread) {
        if (thread >= threads_.size()) threads_.resize(thread + 1);
        return threads_[thread];
    }

    std::deque<Thread> threads_;
};

}  // namespace flagsweep::emulator

#pragma once

#include <span>
#include <vector>

#include "backend/emulator/hazards/findings.hpp"

namespace flagsweep::emulator {

/// Finds the partial results that a tree reduction in shared memory drops. A line is a step of a tree if a
/// thread replaces its own value there just after reading another's, and no value goes to two threads. Scans,
/// sorts and stencils all do the latter.
class ReductionWatch {
public:
    explicit ReductionWatch(const Environment& launch);

    void start();
    /// These come before the history is brought up to date.
    void on_read(const History& history, const Touch& now) {
        if (history.write.thread == now.thread) return;
        Line& line = line_at(now.location);
        const u16 reader = history.reads[0].thread;
        line.fans_out |= history.read_since_write && reader != now.thread && reader != history.write.thread;
        threads_[now.thread].fed_by = &line;
        threads_[now.thread].fed_at = now.time;
        u32& unheard_from = threads_[history.write.thread].unheard_from;
        unheard_from = std::max(unheard_from, history.write.time + 1);
    }
    void on_write(History& history, const Touch& now, const Op& op, u64 byte, u32 barrier_at);

    /// When the block has ended. `histories` are those of its shared memory.
    void report(Context& context, std::span<const History> histories, u32 granule, Findings& findings);

private:
    struct Line {
        bool fans_out = false;
        const Line* fed_by = nullptr;  // where the other thread's value is read
        const Op* update = nullptr;    // one that accumulates
        u64 byte = 0;                  // where it did
        /// The last barrier before an update, and each warp's last update.
        u32 barrier_at = 0;
        std::array<u32, most_threads_per_block / warp_size> updated_at{};
    };

    struct Thread {
        const Line* fed_by = nullptr;
        u32 fed_at = 0;
        u32 updated_at = 0;
        u32 unheard_from = 0;  // no other thread has read what it wrote from then on
    };

    Line& line_at(int location) { return lines_[line_of_[location + 1]]; }
    int loop_around(const Op& op) const;

    const Environment& launch_;
    std::vector<u32> line_of_;  // by location plus one
    std::vector<Line> lines_;
    std::vector<Thread> threads_;
};

}  // namespace flagsweep::emulator

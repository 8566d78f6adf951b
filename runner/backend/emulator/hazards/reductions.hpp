#pragma once

#include <span>
#include <vector>

#include "backend/emulator/hazards/findings.hpp"

namespace flagsweep::emulator {

/// Finds the partial results that a tree reduction in shared memory drops. A line is a step of a tree if it
/// updates values in place with those of other threads, and reads none twice. Scans, sorts and stencils all
/// do the latter.
class ReductionWatch {
public:
    explicit ReductionWatch(const Environment& launch);

    void start();
    /// These come before the history is brought up to date.
    void on_read(const History& history, const Touch& now) {
        Line& line = line_at(now.location);
        line.combines |= history.write.thread != now.thread;
        line.fans_out |= history.read_since_write && &line_at(history.reads[0].location) == &line;
    }
    void on_write(History& history, const Touch& now, const Op& op, u64 byte, u32 barrier_at);

    /// When the block has ended. `histories` are those of its shared memory.
    void report(Context& context, std::span<const History> histories, u32 granule, Findings& findings);

private:
    struct Line {
        bool combines = false;
        bool fans_out = false;
        const Op* update = nullptr;  // one that accumulates
        u64 byte = 0;                // where it did
        /// The last barrier before an update, and each warp's last update.
        u32 barrier_at = 0;
        std::array<u32, most_threads_per_block / warp_size> updated_at{};
    };

    Line& line_at(int location) { return lines_[line_of_[location + 1]]; }
    int loop_around(const Op& op) const;

    const Environment& launch_;
    std::vector<u32> line_of_;  // by location plus one
    std::vector<Line> lines_;
};

}  // namespace flagsweep::emulator

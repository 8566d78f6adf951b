#pragma once

#include <stop_token>
#include <string>

#include "base/channel.hpp"

namespace flagsweep {

/// Thrown by work whose result is no longer wanted.
struct Abandoned : std::exception {};

/// While it lives, this thread's long computations end at their next check_time_limit() once the time is up.
/// parallel_for checks before each piece, on all of its threads.
class TimeLimit {
public:
    /// `complaint` becomes the cause of a VariantFailure with the status `timeout`.
    TimeLimit(double seconds, std::string complaint, std::stop_token abandon = {});
    ~TimeLimit() { adopt(outer_); }
    TimeLimit(const TimeLimit&) = delete;
    TimeLimit& operator=(const TimeLimit&) = delete;

    /// For a thread that works on another's behalf. Null means no limit.
    static const TimeLimit* current();
    static void adopt(const TimeLimit* limit);

    void check() const;

private:
    const TimeLimit* outer_ = current();
    Clock::time_point start_ = Clock::now();
    double seconds_;
    std::string complaint_;
    std::stop_token abandon_;
};

void check_time_limit();

}  // namespace flagsweep

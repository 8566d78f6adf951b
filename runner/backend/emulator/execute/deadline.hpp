#pragma once

#include <chrono>

namespace flagsweep::emulator {

/// Time since some work began, against the time that it is allowed.
class Deadline {
public:
    explicit Deadline(double limit_s) : limit_s_(limit_s) {}

    double limit_s() const { return limit_s_; }
    double elapsed_s() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    double remaining_s() const { return limit_s_ - elapsed_s(); }

    /// Throws a `timeout` that begins "too big to emulate:" if the pace so far clearly will not do.
    void check_pace(double fraction_done) const;

private:
    using Clock = std::chrono::steady_clock;

    double limit_s_;
    Clock::time_point start_ = Clock::now();
};

}  // namespace flagsweep::emulator

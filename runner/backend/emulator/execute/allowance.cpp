#include "backend/emulator/execute/allowance.hpp"

#include <ctime>

namespace flagsweep::emulator {
namespace {

double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Reading that clock takes a system call.
constexpr u64 rounds_between_looks = 8;

}  // namespace

Allowance Allowance::of_seconds(double seconds) {
    Allowance allowance;
    // The last block should have time to finish.
    allowance.start_by_s_ = thread_seconds() + 0.75 * seconds;
    allowance.stop_at_s_ = allowance.start_by_s_ + 0.25 * seconds;
    return allowance;
}

Allowance Allowance::of_blocks(u64 blocks) {
    Allowance allowance;
    allowance.most_blocks_ = blocks;
    return allowance;
}

Allowance Allowance::repeated() const {
    Allowance again = of_blocks(blocks_);
    again.most_rounds_ = most_rounds_;
    return again;
}

void Allowance::start_block() {
    if (blocks_ == most_blocks_ || (blocks_ > 0 && start_by_s_ > 0 && thread_seconds() > start_by_s_))
        throw AllowanceSpent();
    ++blocks_;
}

void Allowance::count_round(bool finished_block) {
    ++rounds_;
    if (finished_block)
        ++finished_blocks_;
    else if (stop_at_s_ > 0 && rounds_ % rounds_between_looks == 0 && thread_seconds() > stop_at_s_)
        most_rounds_ = rounds_;
    if (rounds_ == most_rounds_) throw AllowanceSpent();
}

}  // namespace flagsweep::emulator

#pragma once

#include <exception>

#include "backend/emulator/machine/op.hpp"

namespace flagsweep::emulator {

/// Thrown where a run has used up its Allowance.
class AllowanceSpent : public std::exception {};

/// How much of a run is executed, where a sample of its blocks will do. It all runs on the calling thread.
class Allowance {
public:
    /// Of that thread's processor time, so that a busy machine covers as much as an idle one.
    static Allowance of_seconds(double seconds);
    static Allowance of_blocks(u64 blocks);

    /// One that ends where this one has.
    Allowance repeated() const;

    /// These throw AllowanceSpent.
    void start_block();
    void count_round(bool finished_block);

    u64 finished_blocks() const { return finished_blocks_; }

private:
    static constexpr u64 unlimited = ~u64{0};

    double start_by_s_ = 0;  // 0 if time does not count
    double stop_at_s_ = 0;
    u64 most_blocks_ = unlimited;
    u64 most_rounds_ = unlimited;
    u64 blocks_ = 0;
    u64 rounds_ = 0;
    u64 finished_blocks_ = 0;
};

}  // namespace flagsweep::emulator

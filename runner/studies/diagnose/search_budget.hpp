#pragma once

#include <mutex>
#include <set>

#include "base/channel.hpp"
#include "engine/case.hpp"

namespace flagsweep {

/// Shares out the time that a sweep may spend on searches that no symptom calls for. Any thread may call it.
class SearchBudget {
public:
    /// `fixed_s`, if there is one, is what every case gets.
    explicit SearchBudget(std::optional<double> fixed_s) : fixed_s_(fixed_s) {}

    /// 0 if the case must go without. A kernel's first case never does.
    double seconds_for(const Case& planned);
    /// The time by which a search held the sweep up.
    void charge(double waited_s);

private:
    std::optional<double> fixed_s_;
    Clock::time_point start_ = Clock::now();
    std::mutex mutex_;
    double waited_s_ = 0;
    std::set<const Sources*> searched_;
};

}  // namespace flagsweep

#pragma once

#include <mutex>
#include <set>

#include "base/channel.hpp"
#include "studies/diagnose/second_opinion.hpp"

namespace flagsweep {

/// Starts the searches that no symptom calls for, and shares out the time that a sweep may spend on them. Any
/// thread may call it.
class BugSearches {
public:
    explicit BugSearches(Session& session) : session_(session) {}

    /// Of the baseline, beside a GPU. It does nothing if the case's search has started.
    void start_early(const Case& planned);
    /// Starts it, unless it was started early. It may have no time; that of a kernel's first case always has.
    std::unique_ptr<SecondOpinion> take(Device& device, const Case& planned, const Variant& variant);
    /// The time by which a search held the sweep up.
    void charge(double waited_s);

private:
    double seconds_for(const Case& planned);
    std::unique_ptr<SecondOpinion> start(Device& device, const Case& planned, const Variant& variant);

    Session& session_;
    Clock::time_point start_ = Clock::now();
    std::mutex mutex_;
    double waited_s_ = 0;
    std::set<const Sources*> searched_;
    std::map<const Case*, std::unique_ptr<SecondOpinion>> started_;  // null once taken
};

}  // namespace flagsweep

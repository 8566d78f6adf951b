#include "studies/diagnose/bug_searches.hpp"

#include <algorithm>

#include "engine/tracing.hpp"

namespace flagsweep {
namespace {

// Somewhat below 0.3 s and 10%, since a search also has to start and to sum up.
constexpr double advance_s = 0.2;
constexpr double share_of_sweep = 0.05;

constexpr double least_for_kernel_s = 0.03;
constexpr double least_worth_starting_s = 0.03;
constexpr double most_for_case_s = 5;

}  // namespace

double BugSearches::seconds_for(const Case& planned) {
    if (const auto fixed_s = session_.settings().diagnosis_budget_s) return *fixed_s;
    const double own_work_s = seconds_since(start_) - waited_s_;
    const double left_s =
        std::min(std::max(advance_s, share_of_sweep * own_work_s) - waited_s_, most_for_case_s);
    if (searched_.insert(planned.kernel.get()).second) return std::max(left_s, least_for_kernel_s);
    return left_s < least_worth_starting_s ? 0 : left_s;
}

std::unique_ptr<SecondOpinion> BugSearches::start(Device& device, const Case& planned,
                                                  const Variant& variant) {
    return std::make_unique<SecondOpinion>(session_, device, planned,
                                           without_approximations(planned, variant), seconds_for(planned));
}

void BugSearches::start_early(const Case& planned) {
    const std::lock_guard lock(mutex_);
    if (!started_.contains(&planned))
        started_[&planned] = start(session_.devices().front(), planned, planned.baseline());
}

std::unique_ptr<SecondOpinion> BugSearches::take(Device& device, const Case& planned,
                                                 const Variant& variant) {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<SecondOpinion> early = std::move(started_[&planned]);
    return early ? std::move(early) : start(device, planned, variant);
}

void BugSearches::charge(double waited_s) {
    const std::lock_guard lock(mutex_);
    waited_s_ += waited_s;
}

}  // namespace flagsweep

#include "studies/diagnose/search_budget.hpp"

#include <algorithm>

namespace flagsweep {
namespace {

// Somewhat below 0.3 s and 10%, since a search also has to start and to sum up.
constexpr double advance_s = 0.2;
constexpr double share_of_sweep = 0.05;

constexpr double least_for_kernel_s = 0.03;
constexpr double least_worth_starting_s = 0.03;
constexpr double most_for_case_s = 5;

}  // namespace

double SearchBudget::seconds_for(const Case& planned) {
    if (fixed_s_) return *fixed_s_;
    const std::lock_guard lock(mutex_);
    const double own_work_s = seconds_since(start_) - waited_s_;
    const double left_s =
        std::min(std::max(advance_s, share_of_sweep * own_work_s) - waited_s_, most_for_case_s);
    if (searched_.insert(planned.kernel.get()).second) return std::max(left_s, least_for_kernel_s);
    return left_s < least_worth_starting_s ? 0 : left_s;
}

void SearchBudget::charge(double waited_s) {
    const std::lock_guard lock(mutex_);
    waited_s_ += waited_s;
}

}  // namespace flagsweep

#include "base/activity.hpp"

#include <mutex>
#include <utility>

namespace flagsweep {
namespace {

std::mutex activity_mutex;
std::string present_activity;

}  // namespace

Activity::Activity(std::string doing) {
    const std::lock_guard lock(activity_mutex);
    outer_ = std::exchange(present_activity, std::move(doing));
}

Activity::~Activity() {
    const std::lock_guard lock(activity_mutex);
    present_activity = std::move(outer_);
}

std::string Activity::current() {
    const std::lock_guard lock(activity_mutex);
    return present_activity;
}

}  // namespace flagsweep

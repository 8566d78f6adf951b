#include "base/time_limit.hpp"

#include "base/status.hpp"

namespace flagsweep {
namespace {

thread_local const TimeLimit* innermost_limit = nullptr;

}  // namespace

TimeLimit::TimeLimit(double seconds, std::string complaint, std::stop_token abandon)
    : seconds_(seconds), complaint_(std::move(complaint)), abandon_(std::move(abandon)) {
    adopt(this);
}

const TimeLimit* TimeLimit::current() { return innermost_limit; }

void TimeLimit::adopt(const TimeLimit* limit) { innermost_limit = limit; }

void TimeLimit::check() const {
    if (abandon_.stop_requested()) throw Abandoned();
    if (seconds_since(start_) > seconds_) throw VariantFailure(Status::timeout, complaint_);
}

void check_time_limit() {
    if (innermost_limit != nullptr) innermost_limit->check();
}

}  // namespace flagsweep

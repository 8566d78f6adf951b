#include "studies/sweep/case_queue.hpp"

#include "base/parallel.hpp"
#include "engine/memory.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_cases_ahead = 16;

}  // namespace

CaseQueue::CaseQueue(const std::vector<CaseTasks>& work, HostStore& store) : work_(work), store_(store) {
    refill();
    preparer_ = std::jthread([this](const std::stop_token& stop) { prepare_ahead(stop); });
}

void CaseQueue::refill() {
    for (; upcoming_.size() < most_cases_ahead && listed_ < work_.size(); ++listed_) {
        const Case& planned = *work_[listed_].planned;
        upcoming_.push_back(
            {listed_, std::make_shared<CaseData>(store_, planned), memory_need(planned).host});
    }
}

void CaseQueue::give_back(std::optional<Ticket> unfinished) {
    const std::lock_guard lock(mutex_);
    if (unfinished) bytes_in_progress_ -= unfinished->host_bytes;
    changed_.notify_all();
}

std::optional<CaseQueue::Ticket> CaseQueue::next(std::optional<Ticket> finished) {
    give_back(std::move(finished));
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
        return upcoming_.empty() || bytes_in_progress_ == 0 ||
               bytes_in_progress_ + upcoming_.front().host_bytes <= host_memory_bytes();
    });
    if (upcoming_.empty()) return std::nullopt;
    Ticket ticket = std::move(upcoming_.front());
    upcoming_.pop_front();
    if (prepared_ > 0) --prepared_;
    bytes_in_progress_ += ticket.host_bytes;
    refill();
    changed_.notify_all();
    return ticket;
}

std::size_t CaseQueue::prepared_end() {
    const std::lock_guard lock(mutex_);
    return listed_ - upcoming_.size() + prepared_;
}

bool CaseQueue::may_prepare_next() const {
    if (prepared_ == upcoming_.size()) return false;
    std::uint64_t bytes = 0;
    Digest last_data;
    for (std::size_t place = 0; place <= prepared_; ++place) {
        const Case& planned = *work_[upcoming_[place].index].planned;
        Digest data = inputs_identity(planned);
        for (const Output& output : planned.outputs) {
            if (output.is_judged_independently()) data = chain(data, output.reference->identity);
        }
        if (std::exchange(last_data, data) != data) bytes += upcoming_[place].host_bytes;
    }
    return bytes <= most_bytes_ahead && 2 * (bytes + bytes_in_progress_) <= host_memory_bytes();
}

void CaseQueue::prepare_ahead(const std::stop_token& stop) {
    work_in_background();
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return may_prepare_next(); }) && !stop.stop_requested()) {
        auto data = upcoming_[prepared_++].data;
        lock.unlock();
        data->make_all(stop);
        data.reset();
        lock.lock();
    }
}

}  // namespace flagsweep

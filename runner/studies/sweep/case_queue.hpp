#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "engine/host_data.hpp"
#include "studies/sweep/pending_work.hpp"

namespace flagsweep {

/// Deals cases to the devices, and makes the next ones' inputs and references while those are busy.
class CaseQueue {
public:
    /// A case, and a hold on its data.
    struct Ticket {
        std::size_t index = 0;  // in the work
        std::shared_ptr<const CaseData> data;
        std::uint64_t host_bytes = 0;
    };

    CaseQueue(const std::vector<CaseTasks>& work, HostStore& store);

    /// Hands `finished` back, and waits until the host has room for another case beside those in progress.
    /// Nothing at the end.
    std::optional<Ticket> next(std::optional<Ticket> finished);

    /// For a device that takes no more.
    void give_back(std::optional<Ticket> unfinished);

    /// The data of the cases before this index are made, or being made.
    std::size_t prepared_end();

private:
    void refill();
    bool may_prepare_next() const;
    void prepare_ahead(const std::stop_token& stop);

    const std::vector<CaseTasks>& work_;
    HostStore& store_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Ticket> upcoming_;
    std::size_t listed_ = 0;
    std::size_t prepared_ = 0;  // of those upcoming
    std::uint64_t bytes_in_progress_ = 0;
    std::jthread preparer_;
};

}  // namespace flagsweep

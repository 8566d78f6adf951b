#pragma once

#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/emulator/hazards/access_history.hpp"

namespace flagsweep::emulator {

/// Some reads race and do no harm, since their values are dropped. Tensor-core kernels load each step's
/// fragments from shared memory a step early, and an unrolled loop may clamp its index into a buffer. Such
/// reads are noted, and further runs give them other values.
class SpareReads {
public:
    void start_launch() {
        ++launch_;
        are_expected_ = false;
    }
    void on_matrix_load() { are_expected_ = true; }

    /// Whether this racing read may be one. `byte` is an offset in shared memory, or else the host's address.
    bool suspect(const Touch& read, u64 byte, bool is_shared) {
        if ((is_shared && !are_expected_) || read.kind != Access::plain) return false;
        has_global_ |= !is_shared;
        if (!spoils_ && noted_.size() < most_noted) noted_.insert(key_of(read, byte));
        return true;
    }
    bool has_global() const { return has_global_; }
    bool spoils() const { return spoils_; }
    bool empty() const { return noted_.empty(); }

    /// For a further run, which must take the same course.
    SpareReads spoiling(std::byte other_value) const {
        SpareReads second;
        second.noted_ = noted_;
        second.spoils_ = true;
        second.other_value_ = other_value;
        return second;
    }

    /// In that run, changes the granule until `restore` if the read was noted.
    void before_read(const Touch& read, const std::byte* start, u64 byte, u32 granule) {
        if (!spoils_ || !noted_.contains(key_of(read, byte))) return;
        for (std::byte& place : std::span(const_cast<std::byte*>(start), granule))
            spoiled_.emplace_back(&place, std::exchange(place, other_value_));
    }
    void restore() {
        for (; !spoiled_.empty(); spoiled_.pop_back()) *spoiled_.back().first = spoiled_.back().second;
    }

private:
    static constexpr std::size_t most_noted = 1 << 16;

    using Key = std::tuple<u32, u32, u32, int, u16, u64>;
    Key key_of(const Touch& read, u64 byte) const {
        return {launch_, read.block, read.time, read.location, read.thread, byte};
    }

    u32 launch_ = 0;
    bool are_expected_ = false;
    bool has_global_ = false;
    bool spoils_ = false;
    std::byte other_value_{};
    std::set<Key> noted_;
    std::vector<std::pair<std::byte*, std::byte>> spoiled_;
};

}  // namespace flagsweep::emulator

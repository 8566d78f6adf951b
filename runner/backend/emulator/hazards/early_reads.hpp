#pragma once

#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/emulator/hazards/access_history.hpp"

namespace flagsweep::emulator {

/// Tensor-core kernels load each step's fragments a step early, and drop those after the last step. Such a
/// read may race and do no harm. So their racing reads of shared memory are noted, and a second run gives
/// them other values.
class EarlyReads {
public:
    void start_launch() {
        ++launch_;
        are_expected_ = false;
    }
    void on_matrix_load() { are_expected_ = true; }

    /// Whether this racing read may be one.
    bool suspect(const Touch& read, u64 byte) {
        if (!are_expected_ || read.kind != Access::plain) return false;
        if (!spoils_ && noted_.size() < most_noted) noted_.insert(key_of(read, byte));
        return true;
    }
    bool spoils() const { return spoils_; }
    bool empty() const { return noted_.empty(); }

    /// For the second run, which must take the same course.
    EarlyReads spoiling() const {
        EarlyReads second;
        second.noted_ = noted_;
        second.spoils_ = true;
        return second;
    }

    /// In that run, changes the granule until `restore` if the read was noted.
    void before_read(const Touch& read, std::byte* shared, u64 byte, u32 granule) {
        if (!spoils_ || !noted_.contains(key_of(read, byte))) return;
        for (std::byte* place = shared + byte; place < shared + byte + granule; ++place)
            spoiled_.emplace_back(place, std::exchange(*place, other_value));
    }
    void restore() {
        for (; !spoiled_.empty(); spoiled_.pop_back()) *spoiled_.back().first = spoiled_.back().second;
    }

private:
    static constexpr std::size_t most_noted = 1 << 16;
    /// Finite in every type, so that a factor of zero still hides it.
    static constexpr std::byte other_value{0x3d};

    using Key = std::tuple<u32, u32, u32, int, u16, u64>;
    Key key_of(const Touch& read, u64 byte) const {
        return {launch_, read.block, read.time, read.location, read.thread, byte};
    }

    u32 launch_ = 0;
    bool are_expected_ = false;
    bool spoils_ = false;
    std::set<Key> noted_;
    std::vector<std::pair<std::byte*, std::byte>> spoiled_;
};

}  // namespace flagsweep::emulator

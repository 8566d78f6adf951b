#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace flagsweep::capture {

/// An allocation or a variable that the program has at present.
struct Region {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t serial = 0;  // addresses are used again, and these are not
    std::string symbol;
    std::string module;
    const char* host_kind = nullptr;  // "managed" or "pinned", where the host can write it unseen
};

class AddressSpace {
public:
    void add(Region region) {
        region.serial = ++serials_;
        regions_[region.address] = std::move(region);
    }

    void remove(std::uint64_t address) { regions_.erase(address); }

    /// The region that holds the address, or else the one that it is just past.
    const Region* find(std::uint64_t address) const {
        auto after = regions_.upper_bound(address);
        if (after == regions_.begin()) return nullptr;
        const Region& region = (--after)->second;
        return address - region.address <= region.bytes ? &region : nullptr;
    }

    /// Of all regions together.
    std::uint64_t lowest() const { return regions_.empty() ? 0 : regions_.begin()->first; }
    std::uint64_t highest() const {
        return regions_.empty() ? 0 : regions_.rbegin()->first + regions_.rbegin()->second.bytes;
    }

private:
    std::map<std::uint64_t, Region> regions_;
    std::uint64_t serials_ = 0;
};

}  // namespace flagsweep::capture

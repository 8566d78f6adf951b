#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace flagsweep {

/// One part of a sweep that is split by case.
struct Shard {
    std::size_t index = 0;
    std::size_t count = 1;

    /// Cases are dealt out in turn, since neighbours cost about the same.
    bool has(std::size_t case_number) const { return case_number % count == index; }
};

/// "I/N", with I from 0 to N - 1.
std::optional<Shard> parse_shard(std::string_view text);
std::string to_string(const Shard& shard);

}  // namespace flagsweep

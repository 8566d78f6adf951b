#include "model/shard.hpp"

#include <fmt/core.h>

#include <charconv>

namespace flagsweep {

std::optional<Shard> parse_shard(std::string_view text) {
    const auto read = [](std::string_view digits, std::size_t& number) {
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        return error == std::errc{} && end == digits.end();
    };
    const std::size_t slash = text.find('/');
    Shard shard;
    if (slash == std::string_view::npos || !read(text.substr(0, slash), shard.index) ||
        !read(text.substr(slash + 1), shard.count) || shard.index >= shard.count)
        return std::nullopt;
    return shard;
}

std::string to_string(const Shard& shard) { return fmt::format("{}/{}", shard.index, shard.count); }

}  // namespace flagsweep

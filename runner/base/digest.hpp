#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace flagsweep {

/// 128 bits that identify some content.
struct Digest {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::span<const std::byte> bytes);
Digest digest_of(std::string_view text);

/// The digest of `first` followed by one more piece. Pieces keep their boundaries.
Digest chain(Digest first, Digest next);
Digest chain(Digest first, std::string_view next);

/// A file's digest is the chain of those of its pieces of this size.
inline constexpr std::size_t file_digest_piece = std::size_t{1} << 20;

/// `prefix` and 16 hex digits. The letter in front keeps spreadsheets from reading a number.
std::string short_id(char prefix, Digest digest);

}  // namespace flagsweep

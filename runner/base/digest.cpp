#include "base/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>

namespace flagsweep {

Digest digest_of(std::span<const std::byte> bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.high64, hash.low64};
}

Digest digest_of(std::string_view text) { return digest_of(std::as_bytes(std::span(text))); }

Digest chain(Digest first, Digest next) {
    const std::array words{first.high, first.low, next.high, next.low};
    return digest_of(std::as_bytes(std::span(words)));
}

Digest chain(Digest first, std::string_view next) { return chain(first, digest_of(next)); }

std::string short_id(char prefix, Digest digest) { return fmt::format("{}{:016x}", prefix, digest.high); }

}  // namespace flagsweep

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/clones.hpp"
#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "metrics/error.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t hashed_piece = std::size_t{1} << 17;

template <typename Bits>
FLAGSWEEP_IN_VECTORS Bits largest_magnitude(std::span<const Bits> elements) {
    Bits largest = 0;
    for (const Bits bits : elements)
        largest = std::max<Bits>(largest, bits & std::numeric_limits<Bits>::max() >> 1);
    return largest;
}

template <typename Bits>
Digest digest_with_one_nan(std::span<const Bits> elements, const ElementTraits& format) {
    constexpr Bits magnitude = std::numeric_limits<Bits>::max() >> 1;
    const int fraction_bits = format.precision - 1;
    const auto largest =
        static_cast<Bits>(format.has_infinity ? magnitude >> fraction_bits << fraction_bits : magnitude - 1);
    const auto is_nan = [&](Bits bits) { return (bits & magnitude) > largest; };
    if (largest_magnitude(elements) <= largest) return digest_of(std::as_bytes(elements));

    std::vector<Bits> canonical(elements.begin(), elements.end());
    std::replace_if(canonical.begin(), canonical.end(), is_nan, magnitude);
    return digest_of(std::as_bytes(std::span(canonical)));
}

Digest digest_of_elements(const Array& array, std::size_t first, std::size_t count) {
    const ElementTraits& format = traits(array.type());
    if (!format.is_float) return digest_of(array.bytes().subspan(first * format.bytes, count * format.bytes));
    if (format.bytes == 1) return digest_with_one_nan(array.as<std::uint8_t>().subspan(first, count), format);
    if (format.bytes == 2)
        return digest_with_one_nan(array.as<std::uint16_t>().subspan(first, count), format);
    if (format.bytes == 4)
        return digest_with_one_nan(array.as<std::uint32_t>().subspan(first, count), format);
    return digest_with_one_nan(array.as<std::uint64_t>().subspan(first, count), format);
}

}  // namespace

std::string result_id(const Array& output) {
    std::vector<Digest> pieces((output.size() + hashed_piece - 1) / hashed_piece);
    parallel_for(output.size(), hashed_piece, [&](std::size_t begin, std::size_t end) {
        pieces[begin / hashed_piece] = digest_of_elements(output, begin, end - begin);
    });
    return short_id('r', digest_of(std::as_bytes(std::span(pieces))));
}

}  // namespace flagsweep

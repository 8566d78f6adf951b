#include "metrics/remainders.hpp"

#include <algorithm>
#include <cstdint>

namespace flagsweep {
namespace {

template <typename Integer>
void remainders_of(std::span<const Integer> values, std::span<double> into) {
    std::transform(values.begin(), values.end(), into.begin(), [](Integer value) {
        // A long double holds every 64-bit integer, on x86-64 and on aarch64.
        return static_cast<double>(static_cast<long double>(value) - static_cast<double>(value));
    });
}

}  // namespace

void widen_remainders(const Array& array, std::size_t first, std::span<double> into) {
    if (array.type() == ElementType::i64)
        remainders_of(array.as<std::int64_t>().subspan(first, into.size()), into);
    else if (array.type() == ElementType::u64)
        remainders_of(array.as<std::uint64_t>().subspan(first, into.size()), into);
    else
        std::fill(into.begin(), into.end(), 0.0);
}

}  // namespace flagsweep

#include "data/rounding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "data/elements.hpp"

namespace flagsweep {
namespace {

/// Whether `stored` agrees with `given` in every digit that was written.
bool is_print_of(double given, double stored) {
    std::array<char, 32> text{};
    const char* end =
        std::to_chars(text.begin(), text.end(), std::fabs(given), std::chars_format::scientific).ptr;
    const char* exponent = std::find(text.cbegin(), end, 'e');
    const auto decimals = static_cast<double>(std::max<std::ptrdiff_t>(exponent - text.data() - 2, 0));
    const double last_place = std::pow(10.0, std::strtod(exponent + 1, nullptr) - decimals);
    // The shortest print of a power of two may round away from the near neighbour below it.
    int power = 0;
    const double allowed = std::fabs(std::frexp(stored, &power)) == 0.5 ? 0.99 : 0.5001;
    return std::fabs(given - stored) <= allowed * last_place;
}

}  // namespace

std::string describe_rounding(std::string_view origin, const TrueValues& given, ElementType type,
                              Spelling spelling) {
    const auto high = given.high.as<double>();
    const auto low = given.low.as<double>();
    std::size_t changed = 0;
    bool is_lossy = false;
    for (std::size_t index = 0; index < high.size(); ++index) {
        std::array<std::byte, sizeof(double)> element{};
        narrow_elements(type, high.subspan(index, 1), element.data());
        const auto stored = static_cast<double>(load_element(type, element.data()));
        if (!std::isfinite(high[index]) || (stored == high[index] && (low.empty() || low[index] == 0)))
            continue;
        ++changed;
        is_lossy = is_lossy || spelling == Spelling::binary || !is_print_of(high[index], stored);
    }
    if (!is_lossy) return "";
    return fmt::format("{} to {} ({} of {} values changed)", origin, traits(type).name, changed, high.size());
}

}  // namespace flagsweep

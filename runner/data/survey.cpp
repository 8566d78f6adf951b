#include "data/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/clones.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace flagsweep {

namespace {

/// An integer that orders as the double does, and back again. Vector units find its extremes.
std::int64_t flip_negative(std::int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

FLAGSWEEP_IN_VECTORS
Survey survey_values(std::span<const double> values, double smallest_normal) {
    constexpr auto infinity = std::bit_cast<std::int64_t>(HUGE_VAL);
    const auto normal = std::bit_cast<std::int64_t>(smallest_normal);
    std::int64_t lowest = infinity;
    std::int64_t highest = ~infinity;
    std::int64_t largest = 0;
    Survey survey;
    for (const double value : values) {
        const auto bits = std::bit_cast<std::int64_t>(value);
        const std::int64_t magnitude = bits & INT64_MAX;
        const std::int64_t finite = magnitude < infinity ? -1 : 0;
        lowest = std::min(lowest, (flip_negative(bits) & finite) | (infinity & ~finite));
        highest = std::max(highest, (flip_negative(bits) & finite) | (~infinity & ~finite));
        largest = std::max(largest, magnitude);
        survey.nonfinite += finite + 1;
        survey.subnormals += magnitude < normal && magnitude != 0 ? 1 : 0;
    }
    return {std::bit_cast<double>(flip_negative(lowest)), std::bit_cast<double>(flip_negative(highest)),
            survey.subnormals, survey.nonfinite, largest > infinity};
}

}  // namespace

Survey survey_of(const Array& array) {
    const double smallest_normal =
        traits(array.type()).is_float ? std::ldexp(1.0, traits(array.type()).min_exponent) : 0;
    Survey whole;
    std::mutex mutex;
    parallel_for(array.size(), std::size_t{1} << 14, [&](std::size_t begin, std::size_t end) {
        std::vector<double> values(end - begin);
        array.widen(begin, values);
        const Survey part = survey_values(values, smallest_normal);
        const std::lock_guard lock(mutex);
        whole = {std::min(whole.lowest, part.lowest), std::max(whole.highest, part.highest),
                 whole.subnormals + part.subnormals, whole.nonfinite + part.nonfinite,
                 whole.has_nan || part.has_nan};
    });
    return whole;
}

std::string to_string(const Survey& survey) {
    const int digits = digits_telling_apart(survey.lowest, survey.highest);
    std::string text =
        survey.lowest <= survey.highest
            ? fmt::format("[{}, {}]", figure(survey.lowest, digits), figure(survey.highest, digits))
            : "[]";
    if (survey.subnormals > 0) text += " with " + count_of(survey.subnormals, "subnormal");
    if (survey.nonfinite > 0)
        text +=
            fmt::format(" {} {} NaN or infinite", survey.subnormals > 0 ? "and" : "with", survey.nonfinite);
    return text;
}

}  // namespace flagsweep

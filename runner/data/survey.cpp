#include "data/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace flagsweep {

Survey survey_of(const Array& array) {
    const double smallest_normal =
        traits(array.type()).is_float ? std::ldexp(1.0, traits(array.type()).min_exponent) : 0;
    Survey whole;
    std::mutex mutex;
    parallel_for(array.size(), std::size_t{1} << 14, [&](std::size_t begin, std::size_t end) {
        std::vector<double> values(end - begin);
        array.widen(begin, values);
        Survey part;
        for (const double value : values) {
            if (!std::isfinite(value)) {
                ++part.nonfinite;
                part.has_nan |= std::isnan(value);
                continue;
            }
            part.lowest = std::min(part.lowest, value);
            part.highest = std::max(part.highest, value);
            part.subnormals += std::fabs(value) < smallest_normal && value != 0 ? 1 : 0;
        }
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

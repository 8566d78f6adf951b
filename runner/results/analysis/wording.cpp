#include "results/analysis/wording.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/text.hpp"
#include "model/tolerance.hpp"

namespace flagsweep {

std::string listed(const std::vector<std::string>& items, std::size_t most) {
    if (items.size() < 2) return items.empty() ? "" : items.front();
    const std::size_t leading = items.size() > most ? most : items.size() - 1;
    return fmt::format("{} and {}",
                       fmt::join(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(leading), ", "),
                       items.size() > most ? fmt::format("{} more", items.size() - most) : items.back());
}

std::string_view meaning_of(const std::string& name) {
    static const std::map<std::string, std::string_view, std::less<>> meanings{
        {"fmad", "a * b + c rounded once or twice"},
        {"fmad=true", "a * b + c rounded once, not twice"},
        {"fmad=false", "a * b + c rounded twice, not once"},
        {"prec_div", "exact or approximate division"},
        {"prec-div=true", "correctly rounded division"},
        {"prec-div=false", "approximate division"},
        {"prec_sqrt", "exact or approximate square roots"},
        {"prec-sqrt=true", "correctly rounded square roots"},
        {"prec-sqrt=false", "approximate square roots"},
        {"ftz", "numbers below 1.2e-38 kept or made zero"},
        {"ftz=true", "numbers below 1.2e-38 become zero"},
        {"ftz=false", "numbers below 1.2e-38 are kept"},
        {"fast_intrinsics", "rougher exp, log, sin, cos, pow and division"},
        {"fast_intrinsics=true", "use_fast_math's rougher exp, log, sin, cos, pow and division"},
        {"fast_intrinsics=false", "the precise exp, log, sin, cos, pow and division"},
        {"use_fast_math", "all the approximations together"},
        {cause::atomic_order, "the result varies with the order of atomic updates"},
        {cause::race, "threads race for the same memory"},
        {cause::layout, "rows and columns are mixed up"},
        {cause::summation_order, "GPU and CPU add in different orders"},
        {cause::unwritten_output, "part of the output is never written"},
        {cause::reads_uninitialised, "memory is read before it is written"},
        {cause::out_of_bounds, "memory outside a buffer is used"},
        {cause::unexplained_variation, "the result varies from run to run"},
        {cause::nonfinite, "an operation makes a NaN or an infinity"},
        {cause::cancellation, "a subtraction cancels the correct digits"},
        {cause::absorption, "a sum loses its terms"},
        {cause::narrowing, "a value passes through too narrow a type"},
        {cause::conversion_range, "a value does not fit the integer that it is converted to"},
        {cause::integer_overflow, "an integer overflows"},
        {cause::shuffle_mask, "a shuffle reads a lane that takes no part"},
        {cause::missing_fence, "data is announced before it is visible"},
        {cause::restrict_alias, "restricted pointers overlap"},
        {cause::lost_value, "a reduction leaves values out"},
    };
    const auto found = meanings.find(name);
    return found == meanings.end() ? "a further flag" : found->second;
}

std::string cite(const Row& row, const WorstElement& element, std::string_view pattern) {
    const double value = std::strtod(element.value.c_str(), nullptr);
    const double reference = std::strtod(element.reference.c_str(), nullptr);
    const int digits = std::max(digits_telling_apart(value, reference), 4);
    const bool shortens = row.type && traits(*row.type).is_float && digits < 17 && value != reference;
    return fmt::format(fmt::runtime(pattern), fmt::format("{}[{}]", row.output, element.index),
                       shortens ? figure(value, digits) : element.value,
                       shortens ? figure(reference, digits) : element.reference);
}

std::string error_change_text(const Row& from, const Row& to) {
    const ErrorStatistics& before = from.error.value();
    const ErrorStatistics& after = to.error.value();
    if (before.nonfinite_mismatches + after.nonfinite_mismatches > 0)
        return fmt::format("count of wrong NaNs and infinities goes from {} to {}",
                           before.nonfinite_mismatches, after.nonfinite_mismatches);
    return fmt::format("error goes from {} to {}", figure(before.rel_l2_err.value_or(0)),
                       figure(after.rel_l2_err.value_or(0)));
}

std::string tolerance_text(const Row& row) {
    if (!row.tolerance || row.tolerance->limit.empty() || std::isinf(row.tolerance->share))
        return row.status == Status::ok ? "rel_l2_err is " + figure(shown_error(row).value_or(0))
                                        : row.message;
    const auto& [share, limit, most] = *row.tolerance;
    // A near miss must not read as 1 times the limit, nor a near pass as 100%.
    const int digits = std::fabs(share - 1) < 0.05 ? digits_telling_apart(share, 1) : 3;
    const std::string taken = share > 1                   ? figure(share, digits) + " times"
                              : share > 0 && share < 1e-5 ? "under 0.001% of"
                                                          : figure(100 * share, digits - 1) + "% of";
    if (limit == element_limit)
        return fmt::format("an element is off by {} atol + rtol * |{}|", taken,
                           row.error ? "reference" : "baseline");
    return fmt::format("{} is {}, {} its limit of {:g}", limit,
                       figure(metric_of(row, limit).value_or(0), digits), taken, most);
}

std::string difference_text(const Row& row) {
    const Difference& difference = row.difference.value();
    std::string text = fmt::format("{} of {} values change", difference.count, row.elements);
    if (difference.max_ulp == 0) return text + ", in the sign of a zero";
    if (difference.max_abs_err > 0)
        text += fmt::format(", by up to {} ({} in norm)", figure(*difference.max_abs_err),
                            figure(*difference.rel_l2_err));
    else if (std::isfinite(difference.max_ulp))
        text += fmt::format(", by up to {} ulp", figure(difference.max_ulp));
    if (std::isinf(difference.max_ulp))
        text += fmt::format(
            ", {} to or from NaN or infinity",
            difference.nonfinite_mismatches > 0 ? std::to_string(difference.nonfinite_mismatches) : "some");
    return text;
}

}  // namespace flagsweep

#include "hopper/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>

namespace flagsweep::hopper {
namespace {

/// Least squares through the middles of the observed ranges, the narrow ones counting most.
/// Gives the linear and the quadratic coefficient.
std::array<long double, 2> least_squares(std::span<const Observation> observations) {
    std::array<std::array<long double, 4>, 3> normal = {};
    for (const Observation& seen : observations) {
        const auto width = static_cast<long double>(seen.high - seen.low + 1);
        const std::array<long double, 4> row = {
            1, static_cast<long double>(seen.offset), static_cast<long double>(truncated_square(seen.offset)),
            static_cast<long double>(seen.low + seen.high - 2 * observations.front().low) / 2};
        for (int i = 0; i < 3; ++i) {
            for (int j = 0; j < 4; ++j) normal[i][j] += row[i] * row[j] / (width * width);
        }
    }
    for (int pivot = 0; pivot < 2; ++pivot) {
        for (int i = pivot + 1; i < 3; ++i) {
            const long double factor = normal[i][pivot] / normal[pivot][pivot];
            for (int j = pivot; j < 4; ++j) normal[i][j] -= factor * normal[pivot][j];
        }
    }
    const long double quadratic = normal[2][3] / normal[2][2];
    return {(normal[1][3] - normal[1][2] * quadratic) / normal[1][1], quadratic};
}

/// Of the constants that agree with every observation, the one with the most trailing zeros.
std::optional<std::int64_t> fit_constant(const Segment& slopes, std::span<const Observation> observations) {
    std::int64_t low = std::numeric_limits<std::int64_t>::min();
    std::int64_t high = std::numeric_limits<std::int64_t>::max();
    for (const Observation& seen : observations) {
        const std::int64_t rest = segment_sum(slopes, seen.offset);
        low = std::max(low, seen.low - rest);
        high = std::min(high, seen.high - rest);
        if (low > high) return std::nullopt;
    }
    int zeros = sum_places;
    while ((high >> zeros << zeros) < low) --zeros;
    return high >> zeros << zeros;
}

struct Sighting {
    TablePosition position;
    std::int64_t low = 0;
    std::int64_t high = 0;
};

/// The sums that are cut to the magnitude of `result`, if they are first cut to `places`.
Sighting sighting(TablePosition position, std::uint32_t result, int scale = 0, int places = sum_places) {
    const auto first_sum_from = [&](std::uint32_t bits) {
        const double value = std::ldexp(double{std::bit_cast<float>(bits)}, places + scale);
        return static_cast<std::int64_t>(std::ceil(value)) << (sum_places - places);
    };
    const std::uint32_t magnitude = result & 0x7fffffff;
    return {position, first_sum_from(magnitude), first_sum_from(magnitude + 1) - 1};
}

Sighting lg2_sighting(std::uint32_t x, std::uint32_t y) {
    const Sighting seen = sighting(fraction_position(x), y, 0, lg2_places);
    if (std::bit_cast<float>(x) > 1) return seen;
    // Below 1 the result is the complement of the sum, which shows the low bits of the last segments.
    constexpr std::int64_t all_ones = (std::int64_t{1} << sum_places) - 1;
    return {seen.position, all_ones - seen.high, all_ones - seen.low};
}

struct TablePlan {
    std::string_view name;
    std::string_view opcode;
    std::size_t segments;
    /// Every argument in [2^first_exponent, 2^end_exponent) is measured.
    int first_exponent;
    int end_exponent;
    /// The result at 1 does not come from the table.
    bool exact_at_one;
    Sighting (*interpret)(std::uint32_t argument, std::uint32_t result);
};

constexpr std::array<TablePlan, 7> table_plans = {{
    {"rcp", "rcp.approx.ftz.f32", 128, 0, 1, false,
     [](std::uint32_t x, std::uint32_t y) { return sighting(rcp_position(x), y); }},
    {"rsqrt", "rsqrt.approx.ftz.f32", 128, 0, 2, true,
     [](std::uint32_t x, std::uint32_t y) { return sighting(root_position(x), y); }},
    {"sqrt", "sqrt.approx.ftz.f32", 128, 0, 2, false,
     [](std::uint32_t x, std::uint32_t y) { return sighting(root_position(x), y); }},
    {"ex2", "ex2.approx.ftz.f32", 64, 0, 1, false,
     [](std::uint32_t x, std::uint32_t y) { return sighting(fraction_position(x), y, -1); }},
    {"lg2", "lg2.approx.ftz.f32", 64, -1, 1, true, lg2_sighting},
    {"sin", "sin.approx.ftz.f32", 64, 0, 3, false,
     [](std::uint32_t x, std::uint32_t y) {
         return sighting(sine_position(quarter_turns(std::bit_cast<float>(x))), y);
     }},
    {"tanh", "tanh.approx.f32", 51, tanh_first_exponent, tanh_end_exponent, false,
     [](std::uint32_t x, std::uint32_t y) { return sighting(tanh_position(x), y); }},
}};

/// For each segment, one observation for each offset that was seen.
std::vector<std::vector<Observation>> observe(const TablePlan& plan, const Measure& measure) {
    constexpr std::int64_t unseen = std::numeric_limits<std::int64_t>::max();
    std::vector table(plan.segments, std::vector(1U << offset_bits, Observation{.high = unseen}));
    std::vector<std::uint32_t> arguments(1U << 23);
    for (int exponent = plan.first_exponent; exponent < plan.end_exponent; ++exponent) {
        std::iota(arguments.begin(), arguments.end(), static_cast<std::uint32_t>(exponent + 127) << 23);
        const std::vector<std::uint32_t> results = measure(plan.opcode, arguments);
        for (std::size_t i = plan.exact_at_one && exponent == 0 ? 1 : 0; i < arguments.size(); ++i) {
            const Sighting seen = plan.interpret(arguments[i], results[i]);
            Observation& known = table[seen.position.segment][seen.position.offset];
            known = {seen.position.offset, std::max(known.low, seen.low), std::min(known.high, seen.high)};
        }
    }
    for (std::vector<Observation>& segment : table) {
        std::erase_if(segment, [](const Observation& known) { return known.high == unseen; });
    }
    return table;
}

std::string fit_table(const TablePlan& plan, const Measure& measure) {
    constexpr std::size_t segments_per_line = 3;
    std::string text =
        fmt::format("\nconst std::array<Segment, {}> {}_segments = {{{{", plan.segments, plan.name);
    std::size_t index = 0;
    for (const std::vector<Observation>& observations : observe(plan, measure)) {
        try {
            const Segment segment = fit_segment(observations);
            text +=
                fmt::format("{}{{{:#013x}, {:6}, {:6}}},", index % segments_per_line == 0 ? "\n    " : " ",
                            segment.constant, segment.linear, segment.quadratic);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(fmt::format("{}, segment {}: {}", plan.opcode, index, error.what()));
        }
        ++index;
    }
    return text + "\n}};\n";
}

}  // namespace

Segment fit_segment(std::span<const Observation> observations) {
    // The estimate is nearly always right after rounding; its neighbours are tried nearest first.
    constexpr std::array<int, 9> steps = {0, 1, -1, 2, -2, 3, -3, 4, -4};
    if (observations.size() < 3) throw std::runtime_error("too few results to fit a quadratic");
    const auto [linear, quadratic] = least_squares(observations);
    for (const int linear_step : steps) {
        for (const int quadratic_step : steps) {
            Segment segment = {
                .linear = static_cast<std::int32_t>(std::lround(linear)) + linear_step,
                .quadratic = static_cast<std::int32_t>(std::lround(quadratic)) + quadratic_step};
            if (const auto constant = fit_constant(segment, observations)) {
                segment.constant = *constant;
                return segment;
            }
        }
    }
    throw std::runtime_error("no coefficients reproduce these results");
}

std::string fit_coefficients_file(const Measure& measure) {
    std::string text =
        "// Generated by tools/hopper/fit_interpolator from a Hopper GPU's results. Do not edit.\n"
        "#include \"backend/emulator/hopper/interpolator.hpp\"\n\n"
        "// clang-format off\n"
        "namespace flagsweep::hopper {\n";
    for (const TablePlan& plan : table_plans) text += fit_table(plan, measure);
    return text + "\n}  // namespace flagsweep::hopper\n";
}

}  // namespace flagsweep::hopper

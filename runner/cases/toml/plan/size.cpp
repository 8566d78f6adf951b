#include "cases/toml/plan/size.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/mapped_memory.hpp"
#include "base/text.hpp"
#include "cases/toml/plan/axes.hpp"
#include "cases/toml/plan/variants.hpp"

namespace flagsweep {
namespace {

constexpr double most_kernel_variants = 1e6;
constexpr double most_axis_combinations = 1e7;
constexpr double most_cases = 1e6;
constexpr double many_cases = 1e4;
constexpr double most_variants_in_all = 1e7;

std::string count_text(double count) {
    return count < 1e15 ? fmt::format("{:.0f}", count) : fmt::format("{:.3g}", count);
}

double count_variants(const VariantChoice& choice) {
    const auto refuse = [](const Text& place, std::string_view subject) {
        throw InputError(place.position,
                         fmt::format("{} more than {} variants, the most that a kernel may have", subject,
                                     count_text(most_kernel_variants)));
    };
    auto count = static_cast<double>(std::max<std::size_t>(choice.lines.size(), 1));
    if (count > most_kernel_variants) refuse(choice.lines.front(), "the list has");
    for (const Axis& flag : choice.flags) {
        count *= static_cast<double>(flag.values.size());
        if (count > most_kernel_variants) refuse(flag.name, "the flags make");
    }
    return count;
}

double count_cases(const KernelConfig& kernel, double room) {
    const auto refuse = [&](const std::string& cause) {
        throw InputError(kernel.name.position,
                         fmt::format("the axes of '{}' make {}", kernel.name.value, cause));
    };
    const auto require_room = [&](double count, std::string_view bound) {
        if (count > room)
            refuse(fmt::format("{}{} cases, and a config may have {} in all", bound, count_text(count),
                               count_text(most_cases)));
    };
    const double combinations = count_combinations(kernel);
    if (kernel.where.empty()) {
        require_room(combinations, "");
        return combinations;
    }
    if (combinations > most_axis_combinations)
        refuse(
            fmt::format("{} combinations, and 'where' can choose among {}; list the wanted ones in 'cases'",
                        count_text(combinations), count_text(most_axis_combinations)));
    double kept = 0;
    for_each_axis_point(kernel, [&](const AxisPoint&) {
        require_room(++kept, "at least ");
        // Making a million points only to refuse them would take seconds.
        if (kept == many_cases && combinations > room && surely_keeps_more_than(kernel, room))
            require_room(room + 1, "at least ");
    });
    return kept;
}

/// These estimates stay below what a plan takes, so that none that fits in memory is refused.
constexpr double bytes_of_an_item = 100;

double bytes_of_a_choice(const std::vector<Axis>& axes) {
    double bytes = 0;
    for (const Axis& axis : axes)
        bytes +=
            bytes_of_an_item + static_cast<double>(axis.name.value.size() + axis.values.front().value.size());
    return bytes;
}

double bytes_of_a_case(const KernelConfig& kernel) {
    double items = 10 + static_cast<double>(kernel.arguments.size());
    for (const LaunchConfig& launch : kernel.launches)
        items +=
            1 + static_cast<double>(launch.arguments ? launch.arguments->size() : kernel.arguments.size());
    return items * bytes_of_an_item + bytes_of_a_choice(kernel.params) + bytes_of_a_choice(kernel.defines);
}

double bytes_of_a_variant(const KernelConfig& kernel, const VariantChoice& choice) {
    double bytes = bytes_of_a_choice(choice.flags) / 2;
    for (const Text& option : kernel.options) bytes += static_cast<double>(option.value.size());
    return bytes;
}

}  // namespace

void PlanSize::add(const Config& config, const KernelConfig& kernel) {
    const VariantChoice& choice = variant_choice(config, kernel);
    const double variants = kernel.source ? count_variants(choice) : 0;
    const double cases = count_cases(kernel, most_cases - cases_);
    const auto refuse = [&](const std::string& cause) {
        throw InputError(
            kernel.name.position,
            fmt::format("with {} of {}, '{}' brings {}; split the sweep into several configs",
                        count_of(static_cast<std::uint64_t>(cases), "case"),
                        count_of(static_cast<std::uint64_t>(variants), "variant"), kernel.name.value, cause));
    };
    const double all_variants = variants_ + cases * variants;
    if (all_variants > most_variants_in_all)
        refuse(fmt::format("the config to {} variants in all, and it may have {}", count_text(all_variants),
                           count_text(most_variants_in_all)));
    const double bytes =
        bytes_ + cases * bytes_of_a_case(kernel) + variants * bytes_of_a_variant(kernel, choice);
    if (const auto present = static_cast<double>(host_memory_bytes()); bytes > present)
        refuse(fmt::format("the plan to more than {} of memory, and this machine has {}", format_bytes(bytes),
                           format_bytes(present)));
    cases_ += cases;
    variants_ = all_variants;
    bytes_ = bytes;
}

}  // namespace flagsweep

#include "results/analysis/narrow_products.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

struct NarrowFormat {
    std::string_view name;
    int precision;
};

bool is_tensor_product(std::string_view instruction) {
    return instruction.starts_with("mma.") || instruction.starts_with("wmma.mma.");
}

/// A result's type is the first that an instruction names. Factors of tf32 are rounded too, unlike others.
bool rounds_to(const std::string& instruction, std::string_view format) {
    if (!is_tensor_product(instruction) && !instruction.starts_with("cvt.")) return false;
    if (format == "tf32") return instruction.find(".tf32") != std::string::npos;
    const std::size_t place = instruction.find(fmt::format(".{}", format));
    return place < std::min(instruction.find(".f32"), instruction.find(".f64"));
}

}  // namespace

void weigh_narrow_products(const Row* program, Finding& finding) {
    const Row& row = *finding.row;
    const auto has = [&](auto test) {
        return std::ranges::any_of(program->operations,
                                   [&](const auto& counted) { return test(counted.first); });
    };
    if (program == nullptr || !has(is_tensor_product) || !row.error || row.error->nonfinite_mismatches > 0 ||
        !row.type || !traits(*row.type).is_float)
        return;
    for (const NarrowFormat format : {NarrowFormat{"bf16", 8}, {"f16", 11}, {"tf32", 11}}) {
        const double error = shown_error(row).value_or(0);
        const double rounding = std::ldexp(1.0, -format.precision);
        if (format.precision >= traits(*row.type).precision || !(error <= 8 * rounding) ||
            error < rounding / 16 ||
            !has([&](const std::string& instruction) { return rounds_to(instruction, format.name); }))
            continue;
        const std::string reason = fmt::format(
            "The kernel rounds to {} for its tensor cores, and those {} bits explain an error of {}. "
            "'flagsweep trace' shows the lines.",
            format.name, format.precision, figure(error));
        if (row.status == Status::out_of_tolerance) {
            finding.details = {finding.details.front(), reason};
            return;
        }
        finding = {Harm::remark,
                   &row,
                   std::string(format.name),
                   fmt::format("{}: {} is only as accurate as {}", row.case_name, row.output, format.name),
                   {reason}};
        return;
    }
}

}  // namespace flagsweep

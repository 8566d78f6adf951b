#include "cases/toml/plan/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/toml/plan/variants.hpp"

namespace flagsweep {

std::vector<const Case*> chosen_cases(const Plan& plan, const std::vector<std::string>& kernels) {
    std::vector<const Case*> cases;
    for (const Case& planned : plan.cases)
        if (is_selected(planned, kernels)) cases.push_back(&planned);
    if (cases.empty()) throw InputError("the config leaves no case to run");
    return cases;
}

Variant chosen_variant(const Config& config, const Sources& kernel, const std::string& wanted) {
    std::vector<std::string> labels;
    for (const Variant& variant : kernel.variants) {
        if (variant.label == wanted) return variant;
        labels.push_back(variant.label);
    }
    const KernelConfig& written = *std::ranges::find(
        config.kernels, kernel.name, [](const KernelConfig& each) { return each.name.value; });
    std::vector<std::string> dropped;
    try {
        return variant_of(written, {wanted}, dropped);
    } catch (const InputError& error) {
        const std::string hint = spelling_hint(wanted, labels);
        throw InputError(fmt::format("--variant '{}' is no variant of kernel '{}'{}", wanted, kernel.name,
                                     hint.empty() ? ": " + error.cause() : hint));
    }
}

}  // namespace flagsweep

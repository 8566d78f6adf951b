#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/analysis/statements.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {

std::optional<Statement> yardstick_of(const KernelView& kernel) {
    const Row* widest = nullptr;
    for (const Rows* rows : kernel.outputs)
        for (const Row* row : *rows)
            if (row->is_yardstick() && row->difference &&
                (widest == nullptr || row->difference->rel_l2_err > widest->difference->rel_l2_err))
                widest = row;
    if (widest == nullptr) return std::nullopt;
    std::vector<std::string> harmless;
    bool any_fails = false;
    const Summary* farthest = nullptr;
    for (const Summary* summary : kernel.variants) {
        if (!(summary->yardsticks > 0)) continue;
        if (summary->is_within_yardstick()) {
            harmless.push_back(summary->first->variant);
            any_fails |= summary->verdict == Fitness::out_of_tolerance;
        } else if (farthest == nullptr || summary->yardsticks > farthest->yardsticks) {
            farthest = summary;
        }
    }
    std::string text = fmt::format("Moving the inputs by one ulp moves {} by {}{} in norm.", widest->output,
                                   kernel.outputs.size() > 1 ? "up to " : "",
                                   figure(widest->difference->rel_l2_err.value_or(0)));
    if (!harmless.empty())
        text += fmt::format(" {} {} harmless by that yardstick, moving the result about as far or less{}.",
                            listed(harmless), harmless.size() == 1 ? "is" : "are",
                            any_fails ? "; the tolerance asks for more than the inputs can give" : "");
    if (farthest != nullptr)
        text += std::isinf(*farthest->yardsticks)
                    ? fmt::format(" {} changes what that does not.", farthest->first->variant)
                    : fmt::format(" {} moves it {} times as far.", farthest->first->variant,
                                  figure(*farthest->yardsticks, 2));
    return Statement{Topic::yardstick, text};
}

}  // namespace flagsweep

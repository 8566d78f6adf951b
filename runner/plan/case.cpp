#include "plan/case.hpp"

#include <algorithm>

namespace flagsweep {

std::vector<std::size_t> Case::outputs() const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        if (is_output(buffers[index].role)) indices.push_back(index);
    }
    return indices;
}

const ReferencePlan* Case::reference_for(std::size_t output) const {
    const auto found = std::ranges::find(references, output, &ReferencePlan::output);
    return found == references.end() ? nullptr : &*found;
}

const ReferencePlan* Case::blas_reference() const {
    const auto found =
        std::ranges::find_if(references, [](const ReferencePlan& plan) { return plan.blas.has_value(); });
    return found == references.end() ? nullptr : &*found;
}

bool Case::needs_promotion() const { return std::ranges::any_of(references, &ReferencePlan::is_promote); }

}  // namespace flagsweep

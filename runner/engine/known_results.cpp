#include "engine/known_results.hpp"

#include <algorithm>

namespace flagsweep {
namespace {

bool are_judged_alike(const Output& first, const Output& second) {
    const auto basis = [](const Output& output) {
        return std::tuple(static_cast<const View&>(output), output.tolerance,
                          output.has(Reference::Kind::file),
                          output.reference ? std::optional(output.reference->identity) : std::nullopt);
    };
    // The other references come from each case's own code.
    const auto is_fixed = [](const Output& output) {
        return !output.reference || output.is_judged_independently();
    };
    return is_fixed(first) && is_fixed(second) && basis(first) == basis(second);
}

bool are_stored_alike(const Buffer& first, const Buffer& second) {
    const auto storage = [](const Buffer& buffer) {
        return std::tie(buffer.type, buffer.shape, buffer.role, buffer.layout, buffer.initial.identity);
    };
    return storage(first) == storage(second);
}

bool has_pointers(const Case& planned) {
    return std::ranges::any_of(planned.workload.buffers,
                               [](const DeviceBuffer& buffer) { return !buffer.pointers.empty(); });
}

}  // namespace

bool KnownResults::hold_for(const Case& other) const {
    return planned != nullptr && std::ranges::equal(planned->outputs, other.outputs, are_judged_alike) &&
           std::ranges::equal(planned->buffers, other.buffers, are_stored_alike) && !has_pointers(*planned) &&
           !has_pointers(other);
}

}  // namespace flagsweep

#include "backend/emulator/hazards/findings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {

std::size_t Findings::finding_for(Hazard::Kind kind, const Kernel& kernel, int first, int second) {
    const std::set<std::string> lines{ptx::describe_location(*kernel.module, first),
                                      ptx::describe_location(*kernel.module, second)};
    for (std::size_t index = 0; index < findings_.size(); ++index)
        if (findings_[index].kind == kind && findings_[index].lines == lines) return index;
    findings_.push_back({kind, lines, ptx::users_line(*kernel.module, first)});
    return findings_.size() - 1;
}

void Findings::add_other_use(const Context& context, const Op& op, const std::byte* place,
                             BufferUse::Kind kind) {
    if (!used_.emplace(&op, kind).second) return;
    for (const Region* region : context.launch->regions) {
        if (distance_from(region->data, place) < region->bytes)
            uses_.push_back(
                {region->name, kind, ptx::users_line(*context.launch->kernel->module, op.location)});
    }
}

std::vector<Hazard> Findings::hazards() const {
    constexpr int most_of_a_kind = 3;
    std::vector<Hazard> hazards;
    std::map<Hazard::Kind, int> counts;
    for (const Finding& finding : findings_) {
        if (++counts[finding.kind] > most_of_a_kind) continue;
        hazards.push_back({finding.kind,
                           fmt::format("{} (seen {})", finding.evidence, count_of(finding.count, "time")),
                           finding.position, "", finding.is_proven});
    }
    return hazards;
}

std::string describe_place(Context& context, unsigned lane, const std::byte* place) {
    for (const SharedArray& array : context.launch->shared_arrays)
        if (const u64 offset = distance_from(context.shared + array.offset, place); offset < array.bytes)
            return fmt::format("byte {} of {}", offset, array.name);
    for (const Region* region : context.launch->regions)
        if (const u64 offset = distance_from(region->data, place); offset < region->bytes)
            return fmt::format("byte {} of {}", offset, region->name);
    return fmt::format("byte {} of its local memory", distance_from(context.stacks.of(lane), place));
}

}  // namespace flagsweep::emulator

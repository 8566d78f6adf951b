#include <fmt/format.h>

#include <algorithm>

#include "backend/emulator/emulator.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cases/toml/plan/plan.hpp"
#include "cli/commands.hpp"
#include "engine/builds.hpp"
#include "engine/memory.hpp"
#include "results/report/terminal.hpp"

namespace flagsweep {
namespace {

constexpr std::size_t most_variants_listed = 64;

std::string size_text(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string dimensions_text(const Dim3& size) {
    if (size.z > 1) return fmt::format("{}x{}x{}", size.x, size.y, size.z);
    return size.y > 1 ? fmt::format("{}x{}", size.x, size.y) : std::to_string(size.x);
}

std::string launches_text(const Workload& workload) {
    if (workload.launches.empty()) return "-";
    const Launch& first = workload.launches.front();
    const std::string text =
        workload.launches.size() > 1
            ? fmt::format("{} launches", workload.launches.size())
            : fmt::format("<<<{}, {}>>>", dimensions_text(first.grid), dimensions_text(first.block));
    return workload.steps > 1 ? fmt::format("{} steps of {}", workload.steps, text) : text;
}

std::string variants_text(const std::vector<std::string>& kernels, const std::vector<std::string>& labels) {
    std::string text =
        fmt::format("\n{} of {}:\n", count_of(labels.size(), "variant"), fmt::join(kernels, ", "));
    for (std::size_t index = 0; index < std::min(labels.size(), most_variants_listed); ++index)
        text += fmt::format("  {}{}\n", labels[index], index == 0 ? " (baseline)" : "");
    if (labels.size() > most_variants_listed)
        text += fmt::format("  and {} more\n", labels.size() - most_variants_listed);
    return text;
}

/// Kernels with the same variants share one list.
std::string all_variants_text(const std::vector<Case>& cases) {
    using Names = std::vector<std::string>;
    std::vector<std::pair<Names, Names>> labels_and_kernels;
    const Sources* last = nullptr;
    for (const Case& planned : cases) {
        if (std::exchange(last, planned.kernel.get()) == planned.kernel.get() || last->variants.empty())
            continue;
        Names labels;
        std::ranges::transform(last->variants, std::back_inserter(labels), &Variant::label);
        auto found = std::ranges::find(labels_and_kernels, labels, &std::pair<Names, Names>::first);
        if (found == labels_and_kernels.end()) found = labels_and_kernels.insert(found, {labels, {}});
        found->second.push_back(last->name);
    }
    std::string text;
    for (const auto& [labels, kernels] : labels_and_kernels) text += variants_text(kernels, labels);
    return text;
}

/// Compiles each kernel's first baseline and its promoted twin, which shows a wrong entry, argument or
/// reference before a long run does.
bool builds_well(const std::vector<Case>& cases, double timeout_s) {
    CompilePool pool(thread_count(), timeout_s);
    Builds builds(pool, emulator_device());
    std::vector<const Case*> firsts;
    for (const Case& planned : cases) {
        if (planned.kernel->files.empty() || (!firsts.empty() && firsts.back()->kernel == planned.kernel))
            continue;
        builds.expect({firsts.emplace_back(&planned), &planned.baseline()});
    }
    bool all_build = true;
    for (const Case* planned : firsts) {
        Build build{planned, &planned->baseline()};
        try {
            builds.take(build);
            if ((build.promote = planned->needs_promotion())) builds.take(build);
        } catch (const VariantFailure& failure) {
            remark(fmt::format("warning: {}, {} would be {}: {}{}", planned->name, build.variant->label,
                               to_string(build.promote ? Status::unsupported : failure.status()),
                               build.promote ? "no reference: " : "", failure.what()));
            all_build = false;
        }
    }
    return all_build;
}

}  // namespace

ExitStatus plan_command(const CommandLine& line) {
    const Config config = config_from(line);
    Plan plan = make_plan(config, line.kernels);
    for (const std::string& note : plan.notes) remark("note: " + note);
    std::erase_if(plan.cases, [&](const Case& planned) { return !is_selected(planned, line.kernels); });
    std::vector<std::vector<std::string>> lines{{"case", "launch", "variants", "libraries", "buffers"}};
    MemoryNeed most;
    std::size_t variants = 0;
    for (const Case& planned : plan.cases) {
        const MemoryNeed need = memory_need(planned);
        most = {.device = std::max(most.device, need.device), .host = std::max(most.host, need.host)};
        variants += planned.kernel->variants.size();
        lines.push_back({planned.name, launches_text(planned.workload),
                         std::to_string(planned.kernel->variants.size()),
                         planned.libraries.empty() ? "-" : fmt::to_string(fmt::join(planned.libraries, " ")),
                         size_text(need.buffers)});
    }
    show(align_columns(lines) + all_variants_text(plan.cases));
    show(fmt::format("\n{}, {} in all. Memory needed: {} on the device, {} on the host.\n",
                     count_of(plan.cases.size(), "case"), count_of(variants, "variant"),
                     size_text(most.device), size_text(most.host)));
    for (const Case& planned : plan.cases) require_memory(planned, host_memory_bytes(), std::nullopt);
    return builds_well(plan.cases, config.run.timeout_s) ? all_well : rows_failed;
}

}  // namespace flagsweep

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/first_seen.hpp"
#include "base/text.hpp"
#include "results/analysis/factors.hpp"
#include "results/analysis/statements.hpp"
#include "results/analysis/wording.hpp"

namespace flagsweep {
namespace {

enum class Own : std::uint8_t { recording, file, serial_loop };

/// How the variants stand to one of the user's own results for one output, over all cases.
struct Likeness {
    FirstSeen sources;
    std::size_t cases = 0;
    std::uint64_t elements = 0;
    std::uint64_t baseline_unlike = 0;
    std::map<std::string_view, std::size_t> cases_matched;  // by variant

    void add(const Rows& rows, const std::string& source, std::uint64_t unlike, const auto& matches) {
        sources.index_of(source);
        ++cases;
        elements += rows.front()->elements;
        baseline_unlike += unlike;
        for (const Row* row : rows) {
            if (!row->is_library() && row->deterministic != false && matches(*row))
                ++cases_matched[row->variant];
        }
    }

    bool is_matched_by(const Row& variant) const {
        const auto found = cases_matched.find(variant.variant);
        return found != cases_matched.end() && found->second == cases;
    }
};

/// "cpu.csv", from "file cpu.csv (text)".
std::string file_of(const Row& row) {
    const std::size_t start = row.reference.find(' ') + 1;
    return row.reference.substr(start, row.reference.rfind(" (") - start);
}

/// By the kind of result, and by output.
using Likenesses = std::map<std::pair<Own, std::string>, Likeness>;

Likenesses likenesses_in(const KernelView& kernel) {
    Likenesses found;
    for (const Rows* rows : kernel.outputs) {
        const Row& baseline = *rows->front();
        if (baseline.unlike_file)
            found[{Own::file, baseline.output}].add(*rows, file_of(baseline), *baseline.unlike_file,
                                                    [](const Row& row) { return row.unlike_file == 0U; });
        for (const Row* library : *rows) {
            const bool is_recorded = library->variant == "recorded";
            if (!library->is_library() || !library->difference ||
                (!is_recorded && library->variant != "serial"))
                continue;
            found[{is_recorded ? Own::recording : Own::serial_loop, baseline.output}].add(
                *rows, is_recorded ? "the recorded program" : "the CPU's serial loop",
                library->difference->count,
                [&](const Row& row) { return row.result_id == library->result_id; });
        }
    }
    return found;
}

/// The rest of a kernel's answer is about the replay, and holds for the program only if they agree.
std::string doubt_of_replay(const KernelView& kernel, const Likeness& likeness, const Row* matching) {
    double distance = 0;
    std::optional<double> noise;
    for (const Rows* rows : kernel.outputs) {
        noise = std::max(noise, noise_limit(*rows));
        if (rows->back()->variant == "recorded") distance = std::max(distance, distance_of(*rows->back()));
    }
    const Row& baseline = *kernel.variants.front()->first;
    const std::string reason =
        matching != nullptr
            ? fmt::format("{} gives them, so the program was most likely built that way", matching->variant)
        : noise >= distance ? "Its results vary from run to run by about as much, so no replay can give them"
        : baseline.backend == "emulator"
            ? "The emulator gives an H100's bits, and not always; or the options or sources are not those of "
              "the build"
            : "Most likely the options or sources are not those of the build, which --nvcc or -p gives; or "
              "the kernel's results depend on timing, on addresses, or on memory that the host writes "
              "meanwhile";
    return fmt::format(
        "The replay under {} does not give the program's own bits: {} of {} differ, by {} in norm. {}.",
        baseline.variant, likeness.baseline_unlike, count_of(likeness.elements, "value"), figure(distance),
        reason);
}

}  // namespace

std::vector<Match> matches_in(const KernelView& kernel) {
    const Likenesses likenesses = likenesses_in(kernel);
    if (likenesses.empty()) return {};
    Rows firsts(kernel.variants.size());
    std::ranges::transform(kernel.variants, firsts.begin(), &Summary::first);
    const Factors factors(firsts);
    // One variant that serves for several outputs is worth more than a simpler one for each.
    std::vector<std::tuple<std::ptrdiff_t, std::size_t, std::size_t>> preferred;
    for (std::size_t variant = 0; variant < firsts.size(); ++variant) {
        const auto matched = std::ranges::count_if(
            likenesses, [&](const auto& item) { return item.second.is_matched_by(*firsts[variant]); });
        preferred.emplace_back(-matched, factors.distance(variant), variant);
    }
    std::ranges::sort(preferred);

    std::map<std::pair<std::size_t, Own>, Likeness> by_variant;  // past the last variant: matched by none
    for (const auto& [key, likeness] : likenesses) {
        std::size_t best = firsts.size();
        for (const auto& [matched, distance, variant] : preferred) {
            if (best == firsts.size() && likeness.is_matched_by(*firsts[variant])) best = variant;
        }
        Likeness& together = by_variant[{best, key.first}];
        for (const std::string& source : likeness.sources.names()) together.sources.index_of(source);
        together.elements += likeness.elements;
        together.baseline_unlike += likeness.baseline_unlike;
    }
    std::vector<Match> matches;
    for (const auto& [key, together] : by_variant) {
        const std::size_t variant = key.first;
        const bool is_matched = variant < firsts.size();
        if (key.second == Own::recording && variant > 0) {
            if (together.baseline_unlike > 0)
                matches.push_back({{Topic::doubt, doubt_of_replay(kernel, together,
                                                                  is_matched ? firsts[variant] : nullptr)}});
            continue;
        }
        std::string text = fmt::format("{} gives exactly the bits of {}",
                                       is_matched ? firsts[variant]->variant : "No variant",
                                       listed(together.sources.names(), 4));
        if (together.baseline_unlike > 0)
            text += fmt::format("; {} differs in {} of {}", firsts.front()->variant, together.baseline_unlike,
                                count_of(together.elements, "value"));
        else if (!is_matched)
            text += " in every run";
        matches.push_back({{is_matched ? Topic::same_as_yours : Topic::unlike_yours, text + '.'},
                           is_matched && variant > 0 ? firsts[variant] : nullptr});
    }
    return matches;
}

}  // namespace flagsweep

#pragma once

#include "studies/blame/goal.hpp"
#include "studies/blame/mixer.hpp"

namespace flagsweep {

struct Culprit {
    SourceLine line;
    std::string source;
    std::vector<Site> sites;  // the flags that must be precise on it
    /// With this line precise and no other.
    Measurement alone;
    /// With the other culprits precise and not this one: the limit that is missed most, and by how much.
    Limit missed;
    double excess = 0;
    Digest file_text;  // of the line's file, as it was compiled
};

/// What was found for one case.
struct Blame {
    enum class Verdict : std::uint8_t { found, nothing_to_blame, unexplained, failed };

    const Case* planned = nullptr;
    const Variant* variant = nullptr;
    Verdict verdict = Verdict::unexplained;
    std::string reason;  // unless lines were found
    std::vector<std::string> notes;
    std::vector<Diagnosis> bugs;
    /// The baseline is the one that misses the goal, so "precise" means "as in the variant".
    bool variant_is_better = false;
    Goal goal;
    Measurement real_baseline;
    Measurement real_variant;
    /// Several of each where results differ from run to run.
    std::vector<Reading> baseline_runs;
    std::vector<Reading> variant_runs;
    /// Whether the all-precise and all-fast mixes gave the real variants' bits; absent if not known.
    std::optional<bool> mixes_reproduce;

    std::vector<Culprit> culprits;  // worst first
    bool is_smallest = false;
    Measurement mixed;  // with every culprit precise
    /// What stays fast in that program.
    std::vector<MathCall> harmless_calls;
    std::vector<SourceLine> harmless_divisions;
    std::size_t lines_searched = 0;
    std::size_t mixes_run = 0;

    const Variant& baseline() const { return planned->baseline(); }
    const Variant& precise() const { return variant_is_better ? *variant : baseline(); }
    const Variant& fast() const { return variant_is_better ? baseline() : *variant; }
    const char* precise_name() const { return variant_is_better ? "variant" : "baseline"; }
    const char* fast_name() const { return variant_is_better ? "baseline" : "variant"; }
};

/// Finds the fewest lines that must be as in the baseline for `variant` to reach its goal, or the
/// reverse where the variant is the better one.
Blame blame_case(const Case& planned, const Variant& variant, Session& session);

}  // namespace flagsweep

#include "studies/blame/blame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "studies/blame/search.hpp"
#include "studies/diagnose/second_opinion.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/excerpt.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

/// Where results differ from run to run, a mix must reach the goal this many times.
constexpr std::size_t runs_when_noisy = 5;

/// How long the emulator looks for a bug where results do not vary.
constexpr double glance_s = 0.25;

bool is_repeatable(const Measurement& measurement) {
    return std::ranges::none_of(measurement.outputs,
                                [](const MeasuredOutput& output) { return output.deterministic == false; });
}

/// As many bisection steps as the cores can build at once, and at most 4: 15 builds.
unsigned bisection_lookahead() { return std::clamp<unsigned>(std::bit_width(thread_count() + 1) - 1, 1, 4); }

std::string source_text(const SourceFiles& files, const SourceLine& line) {
    if (!files.texts.contains(line.file)) return "";
    std::istringstream lines(files.texts.at(line.file));
    std::string text;
    for (int number = 0; number < line.number; ++number)
        if (!std::getline(lines, text)) return "";
    return std::string(trim(text));
}

/// The options, other than the five flags, that only one of the two has.
std::string other_options(const Variant& first, const Variant& second) {
    const auto sorted = [](const Variant& variant) {
        std::set<std::string> options;
        for (const std::string& option : precise_variant(variant).options)
            options.insert(nvcc_spelling(option));
        return options;
    };
    std::vector<std::string> differing;
    std::ranges::set_symmetric_difference(sorted(first), sorted(second), std::back_inserter(differing));
    return fmt::to_string(fmt::join(differing, " "));
}

class Investigation {
public:
    Investigation(Blame& blame, Session& session)
        : blame_(blame),
          planned_(*blame.planned),
          baseline_(blame.baseline()),
          session_(session),
          runner_(session, session.devices().front(), planned_) {}

    void run() {
        measure_real_variants();
        if (!choose_goal()) return;
        start_mixer();
        if (!check_extreme_mixes()) return;
        prove(fewest_flags(fewest_lines()));
        blame_.mixes_run = readings_.size();
    }

private:
    bool conclude(Blame::Verdict verdict, std::string reason) {
        blame_.verdict = verdict;
        blame_.reason = std::move(reason);
        return false;
    }

    /// Without timing, which a search does not need.
    std::vector<Reading> run_untimed(const Program& program) {
        Device::Loaded loaded(runner_.device(), program);
        std::vector<Reading> runs(is_noisy_ ? runs_when_noisy : 1);
        for (std::size_t run = 0; run < runs.size(); ++run) {
            loaded.run({.order_seed = run});
            for (const std::size_t output : planned_.outputs_of())
                runs[run].push_back(runner_.judge_of(output).judge(*runner_.read_output(output)));
        }
        runner_.device().take_output();
        return runs;
    }

    Measurement measure_or_throw(const Program& program, const std::string& what, bool is_baseline = false) {
        Measurement measurement = runner_.measure(program, is_baseline);
        if (measurement.status != Status::ok)
            throw VariantFailure(measurement.status,
                                 fmt::format("running {}: {}", what, measurement.notes.front()),
                                 measurement.fault);
        return measurement;
    }

    void measure_real_variants() {
        const Program baseline = session_.build(planned_, baseline_);
        blame_.real_baseline = measure_or_throw(baseline, "the baseline", true);
        const Program variant = session_.build(planned_, *blame_.variant);
        blame_.real_variant = measure_or_throw(variant, "the variant");
        blame_.notes = variant.modules.front().notes;
        const bool only_variant_varies =
            is_repeatable(blame_.real_baseline) && !is_repeatable(blame_.real_variant);
        is_noisy_ = only_variant_varies || !is_repeatable(blame_.real_baseline);
        if (is_noisy_) {
            blame_.baseline_runs = run_untimed(baseline);
            blame_.variant_runs = run_untimed(variant);
        }
        blame_.baseline_runs.push_back(reading_of(blame_.real_baseline));
        blame_.variant_runs.push_back(reading_of(blame_.real_variant));

        SecondOpinion opinion(session_, runner_.device(), planned_,
                              only_variant_varies ? *blame_.variant : baseline_,
                              is_noisy_ ? SecondOpinion::thorough_s : glance_s);
        blame_.bugs = opinion.faults_of_order(is_noisy_);
        knows_why_noisy_ =
            !blame_.bugs.empty() ||
            std::ranges::count(opinion.hazards(), Hazard::Kind::atomic_order, &Hazard::kind) > 0;
    }

    /// False if there is nothing to search for.
    bool choose_goal() {
        using enum Blame::Verdict;
        Goal& goal = blame_.goal = make_goal(planned_, runner_, blame_.baseline_runs, "baseline");
        const bool is_met = !goal.limits.empty() && goal.is_met_by(goal.worst_of(blame_.variant_runs));
        if (is_noisy_ && !blame_.bugs.empty())
            return conclude(unexplained, "the kernel's bug makes its results differ from run to run");
        if (!goal.limits.empty() && !goal.is_clearly_missed_by(goal.worst_of(blame_.variant_runs))) {
            Goal reverse = make_goal(planned_, runner_, blame_.variant_runs, "variant");
            blame_.variant_is_better = std::ranges::all_of(
                blame_.baseline_runs, [&](const Reading& run) { return reverse.is_clearly_missed_by(run); });
            if (blame_.variant_is_better) goal = std::move(reverse);
        }
        blame_.notes.insert(blame_.notes.end(), goal.notes.begin(), goal.notes.end());
        if (is_noisy_)
            blame_.notes.push_back(fmt::format(
                "results differ from run to run, so a mix must reach the goal in each of {} runs, "
                "mixes cannot be checked bit for bit, and another search may name other lines",
                runs_when_noisy));
        if (goal.limits.empty()) return conclude(unexplained, "no output has a goal to search for");
        if (is_met && !blame_.variant_is_better) {
            if (!blame_.bugs.empty())
                return conclude(unexplained, "the kernel's bug may hide what the flags do");
            if (is_noisy_ && !knows_why_noisy_)
                return conclude(unexplained,
                                "the emulator did not find why results differ from run to run; "
                                "if it is a race, it may hide what the flags do");
            return conclude(nothing_to_blame, "the variant already meets the goal");
        }
        if (baseline_.flags == blame_.variant->flags)
            return conclude(
                unexplained,
                fmt::format("the variant has the baseline's five math flags; it differs by {}, which "
                            "cannot be set line by line",
                            other_options(baseline_, *blame_.variant)));
        return true;
    }

    void start_mixer() {
        auto kernel = std::make_shared<Sources>(*planned_.kernel);
        kernel->variants = {blame_.precise()};
        mixed_case_ = planned_;
        mixed_case_.kernel = std::move(kernel);
        sites_ = mixer_.emplace(mixed_case_, blame_.fast(), session_).survey();
    }

    /// Its worst run. Empty if it crashes or hangs, as a mix may whose lines no longer agree on a value.
    const Reading& reading_for(const Mix& mix) {
        const Program& program = mixer_->take(mix);
        const auto [entry, is_new] = readings_.try_emplace(code_id(program));
        if (!is_new) return entry->second;
        try {
            entry->second = blame_.goal.worst_of(run_untimed(program));
        } catch (const VariantFailure& failure) {
            if (failure.status() != Status::crash && failure.status() != Status::timeout) throw;
            blame_.notes.push_back(
                fmt::format("a mix failed, and counts as missing the goal: {}", failure.what()));
        }
        return entry->second;
    }

    bool passes(const Mix& mix) { return blame_.goal.is_met_by(reading_for(mix)); }

    bool reproduces(const Mix& mix, const Measurement& real, std::string_view mix_name,
                    std::string_view real_name) {
        const Reading& reading = reading_for(mix);
        std::vector<std::string> differing;
        for (std::size_t index = 0; index < real.outputs.size(); ++index) {
            const MeasuredOutput& output = real.outputs[index];
            if (reading.empty() || reading[index].result_id != output.judgement.result_id)
                differing.push_back(planned_.outputs[output.output].name);
        }
        if (!differing.empty())
            blame_.notes.push_back(
                fmt::format("the {} mix does not reproduce the {} bit for bit in {}, so the mixes only "
                            "approximate that build",
                            mix_name, real_name, fmt::join(differing, ", ")));
        return differing.empty();
    }

    bool check_extreme_mixes() {
        mixer_->expect(sites_);
        mixer_->expect({});
        const std::string others = other_options(baseline_, *blame_.variant);
        if (!others.empty())
            blame_.notes.push_back(fmt::format("the two also differ by {}; in that, every mix is like the {}",
                                               others, blame_.fast_name()));
        if (!is_noisy_) {
            std::pair real{&blame_.real_baseline, &blame_.real_variant};
            if (blame_.variant_is_better) std::swap(real.first, real.second);
            const bool precise = reproduces(sites_, *real.first, "all-precise", blame_.precise_name());
            blame_.mixes_reproduce = reproduces({}, *real.second, "all-fast", blame_.fast_name()) && precise;
        }
        if (!passes(sites_))
            return conclude(Blame::Verdict::unexplained,
                            "even with every line precise the goal is missed" +
                                (others.empty() ? "" : ", so the likely cause is " + others));
        if (passes({}))
            return conclude(Blame::Verdict::unexplained,
                            is_noisy_
                                ? "the all-fast mix meets the goal, so it was missed by chance"
                                : "the all-fast mix meets the goal, so the cause is something that mixes do "
                                  "not switch, such as a math call through a pointer or inside a "
                                  "toolkit header");
        return true;
    }

    SubsetTest test_of(const std::function<Mix(const Subset&)>& mix_of) {
        return {.passes = [this, mix_of](const Subset& items) { return passes(mix_of(items)); },
                .expect = [this, mix_of](const Subset& items) { mixer_->expect(mix_of(items)); },
                .lookahead = bisection_lookahead()};
    }

    Mix fewest_lines() {
        std::vector<Mix> lines;
        for (const Site& site : sites_) {
            if (lines.empty() || lines.back().begin()->line != site.line) lines.emplace_back();
            lines.back().insert(site);
        }
        const auto mix_of = [&](const Subset& items) {
            Mix mix;
            for (const std::size_t item : items) mix.insert(lines[item].begin(), lines[item].end());
            return mix;
        };
        const PassingSubset found = find_smallest_subset(lines.size(), test_of(mix_of));
        blame_.lines_searched = lines.size();
        blame_.is_smallest = found.is_smallest;
        return mix_of(found.items);
    }

    /// Fast intrinsics come last, so they are dropped first: where a division is cured either way, the
    /// edit is then a single `__fdiv_rn`.
    Mix fewest_flags(const Mix& precise) {
        const std::vector<Site> sites(precise.begin(), precise.end());
        const auto mix_of = [&](const Subset& items) {
            Mix mix;
            for (const std::size_t item : items) mix.insert(sites[item]);
            return mix;
        };
        Subset all;
        while (all.size() < sites.size()) all.insert(all.size());
        return mix_of(prune_subset(all, test_of(mix_of)));
    }

    void prove(const Mix& precise) {
        std::map<SourceLine, Mix> by_line;
        for (const Site& site : precise) by_line[site.line].insert(site);
        const auto all_but = [&](const Mix& own) {
            Mix rest = precise;
            std::erase_if(rest, [&](const Site& site) { return own.contains(site); });
            return rest;
        };
        for (const auto& [line, own] : by_line) {
            mixer_->expect(own);
            mixer_->expect(all_but(own));
        }
        blame_.mixed = measure_or_throw(mixer_->take(precise), "the mixed program");
        if (!blame_.goal.is_met_by(reading_of(blame_.mixed))) {
            conclude(Blame::Verdict::unexplained, "the mix that met the goal missed it when it ran again");
            return;
        }
        SourceFiles files;
        for (const SourceSnapshot& source : planned_.kernel->files)
            files.texts.merge(SourceFiles::unpack(source, {}).texts);
        for (const auto& [line, own] : by_line) {
            const Reading& left_fast = reading_for(all_but(own));
            const Limit& missed = blame_.goal.worst_for(left_fast);
            blame_.culprits.push_back(
                {line,
                 source_text(files, line),
                 {own.begin(), own.end()},
                 own == precise ? blame_.mixed : runner_.measure(mixer_->take(own), false),
                 missed,
                 missed.excess(left_fast),
                 digest_of_origin(line.file,
                                  files.texts.contains(line.file) ? files.texts.at(line.file) : "")});
        }
        std::ranges::stable_sort(blame_.culprits, std::greater{}, &Culprit::excess);
        list_harmless(precise);
        blame_.verdict = Blame::Verdict::found;
    }

    void list_harmless(const Mix& precise) {
        const FlagPair sides{blame_.precise().flags, blame_.fast().flags};
        for (const MathCall& call : mixer_->math_calls())
            if (sides.on({call.position.file, call.position.line}, precise).fast_intrinsics)
                blame_.harmless_calls.push_back(call);
        for (const SourceLine& line : mixer_->dividing_lines())
            if (const MathFlags flags = sides.on(line, precise); flags.fast_intrinsics && !flags.prec_div)
                blame_.harmless_divisions.push_back(line);
    }

    Blame& blame_;
    const Case& planned_;
    const Variant& baseline_;
    Session& session_;
    Case mixed_case_;  // whose baseline is the precise side
    std::optional<Mixer> mixer_;
    CaseRunner runner_;
    bool is_noisy_ = false;
    bool knows_why_noisy_ = false;
    Mix sites_;
    std::map<std::string, Reading> readings_;  // by code_id
};

}  // namespace

Blame blame_case(const Case& planned, const Variant& variant, Session& session) {
    Blame blame{.planned = &planned, .variant = &variant};
    session.builds().expect({&planned, &planned.baseline()});
    session.builds().expect({&planned, &variant});
    try {
        Investigation(blame, session).run();
    } catch (const VariantFailure& failure) {
        blame.verdict = Blame::Verdict::failed;
        blame.reason = fmt::format("{}: {}", to_string(failure.status()), failure.what());
    }
    return blame;
}

}  // namespace flagsweep

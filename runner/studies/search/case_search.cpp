#include "studies/search/case_search.hpp"

#include <algorithm>

namespace flagsweep::search {
namespace {

/// What one generation should hold: enough that launching it costs little beside it.
struct Batch {
    std::size_t lanes;
    std::size_t bytes;
};

constexpr Batch emulator_batch{std::size_t{1} << 14, std::size_t{1} << 19};
constexpr Batch host_batch{std::size_t{1} << 18, std::size_t{1} << 23};
constexpr Batch device_batch{std::size_t{1} << 20, std::size_t{1} << 25};
constexpr std::uint64_t emulated_instructions_in_a_batch = std::uint64_t{1} << 23;

}  // namespace

bool can_be_judged(const Output& output) { return output.reference && !output.has(Reference::Kind::file); }

CaseSearch::CaseSearch(Session& session, const Space& space, const SearchOptions& options, Measure measure)
    : session_(session),
      space_(space),
      options_(options),
      measure_(measure),
      planned_(space.open.with_scalars(space.scalar_values(space.scalars))) {}

std::size_t CaseSearch::parts() {
    if (!lanes_.empty()) return lanes_.size();
    if (space_.inputs == 0 && space_.scalars.empty())
        throw VariantFailure(Status::unsupported,
                             "each of its inputs has just one value; give one a 'range'");
    baseline_ = session_.build(planned_, planned_.baseline());
    prober_.emplace(space_, planned_, session_.devices().front(), std::vector<const Program*>{&*baseline_});
    std::vector<u32> outputs;
    for (u32 view = space_.inputs; view < space_.views.size(); ++view) {
        const Output& output = planned_.outputs[view - space_.inputs];
        const bool is_beyond_promote =
            output.is_promoted() && traits(output.type).is_float && output.type != ElementType::f32;
        if (options_.is_of_difference() || (can_be_judged(output) && !is_beyond_promote))
            outputs.push_back(view);
    }
    if (outputs.empty())
        throw VariantFailure(
            Status::unsupported,
            "promote can judge only f32 and integer outputs, but op = \"shadow\" can judge all");
    lanes_ = learn_lanes(space_, *prober_, outputs);
    return lanes_.size();
}

Contest CaseSearch::contest(std::size_t part, const Program& program) const {
    return {session_, space_, lanes_[part], program, options_.is_of_difference() ? &*baseline_ : nullptr,
            measure_};
}

std::size_t CaseSearch::tiles_wanted(const Contest& contest, bool on_device) const {
    const Lanes& lanes = contest.lanes;
    const bool is_emulated = prober_->instructions() > 0 || contest.needs_shadow();
    Batch batch = is_emulated ? emulator_batch : on_device ? device_batch : host_batch;
    // Short episodes try what the lanes share, and cannot use so many.
    if (!lanes.shared.empty() || !space_.scalars.empty()) batch = {batch.lanes / 8, batch.bytes / 2};
    std::size_t bytes = 0;
    for (const DeviceBuffer& buffer : planned_.workload.buffers) bytes += buffer.bytes;
    return std::min({batch.lanes / lanes.count, batch.bytes / bytes,
                     emulated_instructions_in_a_batch / std::max<std::uint64_t>(prober_->instructions(), 1)});
}

std::optional<Census> CaseSearch::census_of(const Contest& contest) const {
    const std::optional<u64> points = points_in(contest);
    if (!points || !contest.lanes.cover_all) return std::nullopt;
    constexpr u32 points_in_a_launch = 4;
    Prober both(space_, planned_, contest.device(), {&contest.program, &*baseline_});
    if (std::ranges::count(both.alike_lanes(contest.lanes, points_in_a_launch), false) > 0)
        return std::nullopt;
    return Census{*points, isolation_of(contest)};
}

Findings CaseSearch::hunt_with(bool on_device, std::size_t part, const Contest& contest, const Effort& effort,
                               const std::optional<Census>& census, const Watcher& watcher) {
    if (!tilings_.contains({part, on_device}))
        tilings_.emplace(std::pair(part, on_device),
                         prober_->tiling_for(contest.lanes, tiles_wanted(contest, on_device)));
    const Tiling& tiling = tilings_.at({part, on_device});
    return hunt(contest, *(on_device ? tries_on_device(contest, tiling) : tries_on_host(contest, tiling)),
                effort, census, watcher);
}

Outcome CaseSearch::run(std::size_t part, const Contest& contest, const Effort& effort,
                        const Watcher& watcher) {
    Outcome outcome{.baseline = planned_.baseline().label, .census = census_of(contest)};
    // The emulator would run our own kernels far more slowly than the host does.
    const bool on_device =
        (options_.compare_on == "auto" ? prober_->instructions() == 0 : options_.compare_on == "device") &&
        can_try_on_device(contest);
    Findings& findings = outcome.findings;
    try {
        findings = hunt_with(on_device, part, contest, effort, outcome.census, watcher);
    } catch (const DoubtfulReference&) {
        findings = hunt_with(false, part, contest, effort, outcome.census, watcher);
    }
    if (findings.best[worst].score == 0) throw VariantFailure(findings.failure.value());
    for (const Record record : {worst, largest_finite, largest_absolute}) {
        // The worst try's own element serves where nothing was larger.
        const bool is_no_larger = record == largest_finite &&
                                  size_in(findings.best[record].score) == size_in(findings.best[worst].score);
        outcome.exhibits[record] =
            is_no_larger || (record != worst && findings.best[record].score == score_of(Harm::rounding, 0))
                ? outcome.exhibits[worst]
                : exhibit_of(contest, *baseline_, options_.metric, findings.best[record], record);
    }
    return outcome;
}

}  // namespace flagsweep::search

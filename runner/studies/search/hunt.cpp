#include "studies/search/hunt.hpp"

#include <algorithm>
#include <numeric>

#include "studies/search/lane/tactics.hpp"

namespace flagsweep::search {
namespace {

/// An H100 tries so many in some minutes.
constexpr double most_points = 0x1p40;
/// Long enough to bisect an f32's ordinals, or an f64's, and then to look around.
constexpr u32 generations_for_f32 = 64;
constexpr u32 generations_for_f64 = 96;
constexpr u32 generations_on_host_to_enumerate = 8;
/// What all lanes share changes only between episodes, so it gets short ones of its own after each long one.
constexpr u64 short_episodes = 64;

double seconds_until(Clock::time_point time) { return -seconds_since(time); }

/// Eight passes put a point in each part of a vector of eight, where they cost little.
u64 passes_for(const Census& census) {
    constexpr u64 cheap_tries = 1 << 20;
    if (census.isolation.is_plain || !census.isolation.doubt.empty()) return 1;
    return std::clamp<u64>(cheap_tries / census.points, 2, 8);
}

/// It is 1 more than a multiple of 8, and its product with a place fits in 64 bits.
u64 scattering_step(u64 points) {
    u64 step = std::min<u64>(points, 1 << 23) * 618 / 8000 * 8 + 1;
    while (std::gcd(step, points) != 1) step += 8;
    return step;
}

class Hunt {
public:
    Hunt(const Contest& contest, TryRunner& runner, const Effort& effort, const Watcher& watcher)
        : contest_(contest),
          runner_(runner),
          effort_(effort),
          watcher_(watcher),
          arena_(runner.arena()),
          own_surroundings_(contest.surroundings()),
          surrounding_domains_(contest.space.scalar_domains) {
        for (const Spot& spot : contest.lanes.shared) surrounding_domains_.push_back(spot.view);
    }

    Findings run(const std::optional<Census>& census) {
        try {
            if (census && !effort_.is_random) enumerate(*census);
            if (!findings_.is_proof()) findings_.counts = {};
            for (u64 episode = 0;
                 !findings_.is_proof() && !is_stopped_ && (episode == 0 || has_effort_left(0)); ++episode)
                play_episode(episode);
        } catch (const VariantFailure& failure) {
            findings_.failure = failure;
            findings_.counts = {};
        }
        return std::move(findings_);
    }

private:
    bool tell(double share) {
        is_stopped_ = is_stopped_ || !watcher_(std::clamp(share, 0.0, 1.0), findings_);
        return !is_stopped_;
    }

    bool has_effort_left(u32 generations) {
        const u64 tries = findings_.tries + u64{generations} * arena_.lanes;
        const double spent_s = seconds_since(started_), left_s = seconds_until(effort_.hunt_until);
        if (effort_.tries)
            return tell(static_cast<double>(tries) / static_cast<double>(*effort_.tries)) &&
                   tries < *effort_.tries;
        return tell(left_s > 0 ? spent_s / (spent_s + left_s) : 1) && left_s > 0;
    }

    void take(const Haul& haul, const Ordinals& surroundings, bool is_counted) {
        for (u32 stripe = 0; stripe < arena_.stripes(); ++stripe) {
            for (u32 record = 0; record < record_count; ++record) {
                const u64* winner = &haul.winners[arena_.winner_at(stripe, record)];
                if (winner[0] > findings_.best[record].score)
                    findings_.best[record] = {winner[0],
                                              winner[1] % arena_.lanes_in_tile,
                                              {winner + 2, winner + 2 + arena_.inputs},
                                              surroundings};
            }
        }
        for (std::size_t at = 0; is_counted && at < checksum_at; ++at)
            findings_.counts[at % score_bins] += haul.counts[at];
        for (std::size_t cell = 0; cell < map_cells; ++cell)
            findings_.map[cell] = std::max(findings_.map[cell], haul.map[cell]);
    }

    /// Each episode takes batches from all over the range, so the first tells how long all will take.
    void enumerate(const Census& census) {
        findings_.doubt = census.isolation.doubt;
        const u64 points = census.points, batches = (points + arena_.lanes - 1) / arena_.lanes;
        const u64 length = std::min<u64>(
            batches, runner_.has_cheap_episodes() ? generations_on_host_to_enumerate : generations_for_f32);
        const u64 episodes = (batches + length - 1) / length, passes = passes_for(census);
        Brief brief{.mode = Mode::enumerate,
                    .generations = static_cast<u32>(length),
                    .batch_stride = episodes,
                    .points = points,
                    .step_between_lanes = scattering_step(points),
                    .keeps_checksum = passes > 1};
        // Loading the programs is no part of the pace.
        if (!effort_.tries && episodes > 1) runner_.play(brief, {}, {}, [](u32) { return false; });
        const Clock::time_point start = Clock::now();
        const double allowed_s = seconds_until(effort_.prove_until);
        std::vector<u32> checksums(passes);
        for (u64 turn = 0; turn < passes * episodes; ++turn) {
            const double share = static_cast<double>(turn) / static_cast<double>(passes * episodes);
            if (turn > 0 && effort_.tries && *effort_.tries < points && episodes > 1) return;
            // Once it is under way, a proof is worth some overtime.
            if (turn > 0 && !effort_.tries && episodes > 1 &&
                seconds_since(start) / (turn == 1 ? share : 1.5) > allowed_s) {
                findings_.all_would_take_s = seconds_since(start) / share;
                return;
            }
            brief.pass = turn / episodes;
            brief.first_batch = turn % episodes;
            const Haul haul = runner_.play(brief, {}, {}, [&](u32) { return tell(share); });
            take(haul, {}, brief.pass == 0);
            checksums[brief.pass] += haul.counts[checksum_at];
            findings_.tries = std::reduce(findings_.counts.begin(), findings_.counts.end());
            if (!tell(share)) return;
        }
        findings_.has_tried_all = findings_.tries == points;
        if (std::ranges::count(checksums, checksums.front()) != std::ssize(checksums))
            findings_.doubt = "some of them gave other results in other elements";
    }

    /// The first episode has the config's own. Only those that were drawn evenly tell how common a gap is.
    std::pair<Ordinals, bool> surroundings_for(u64 episode, bool is_short, Dice& dice) const {
        if (own_surroundings_.empty() || episode == 0) return {own_surroundings_, true};
        Ordinals values = findings_.best[dice.one_in(2) ? worst : dice.below(record_count)].surroundings;
        const Point point{values.data(), 1, static_cast<u32>(values.size()), contest_.space.domains.data(),
                          surrounding_domains_.data()};
        const u32 lot = effort_.is_random ? 0 : dice.below(8);
        if (lot == 0)
            draw_evenly(dice, point);
        else if (lot < 3)
            draw_boldly(dice, point);
        else if (is_short || !runner_.has_cheap_episodes())
            nudge(dice, point, 64);
        return {std::move(values), lot == 0};
    }

    void play_episode(u64 episode) {
        Dice dice(effort_.seed, episode);
        const bool is_short =
            arena_.inputs == 0 || (!own_surroundings_.empty() && runner_.has_cheap_episodes() &&
                                   (effort_.is_random || episode % (short_episodes + 1) != 0));
        const bool has_f64 = std::any_of(arena_.slots, arena_.slots + arena_.inputs,
                                         [&](u32 view) { return arena_.domains[view].format.bytes == 8; });
        const Brief brief{.seed = dice.word(),
                          .mode = effort_.is_random || arena_.inputs == 0 ? Mode::sample : Mode::hunt,
                          .generations = is_short  ? 1
                                         : has_f64 ? generations_for_f64
                                                   : generations_for_f32,
                          .elites = static_cast<u32>(elites_.size() / (arena_.inputs + 1))};
        const auto [surroundings, is_even] = surroundings_for(episode, is_short, dice);
        const Haul haul = runner_.play(brief, elites_, surroundings,
                                       [&](u32 generations) { return has_effort_left(generations); });
        findings_.tries += u64{haul.generations} * arena_.lanes;
        take(haul, surroundings, is_even);
        choose_elites(haul, brief);
    }

    /// The best so far, and the best of the lanes that started afresh: one deep hollow must not take all the
    /// care.
    void choose_elites(const Haul& haul, const Brief& brief) {
        elites_.clear();
        for (u32 record = 0; record < record_count; ++record) {
            elites_.push_back(record);
            std::ranges::copy(findings_.best[record].values, std::back_inserter(elites_));
        }
        Arena arena = arena_;
        arena.brief = &brief;
        const auto add = [&](u32 record, bool were_refined, std::size_t count) {
            std::vector<const u64*> winners;
            for (u32 stripe = 0; stripe < arena.stripes(); ++stripe) {
                if ((approach_of(arena, stripe).tactic == Tactic::refine) == were_refined)
                    winners.push_back(&haul.winners[arena.winner_at(stripe, record)]);
            }
            std::ranges::stable_sort(winners, std::greater(), [](const u64* winner) { return *winner; });
            for (const u64* winner : std::span(winners).first(std::min(count, winners.size()))) {
                elites_.push_back(record);
                elites_.insert(elites_.end(), winner + 2, winner + 2 + arena.inputs);
            }
        };
        add(worst, false, 7);
        add(worst, true, 4);
        add(largest_finite, false, 3);
        add(largest_absolute, false, most_elites - record_count - 14);
    }

    const Contest& contest_;
    TryRunner& runner_;
    const Effort& effort_;
    const Watcher& watcher_;
    const Arena& arena_;
    Ordinals own_surroundings_;
    std::vector<u32> surrounding_domains_;
    Clock::time_point started_ = Clock::now();
    Ordinals elites_;
    Findings findings_;
    bool is_stopped_ = false;
};

}  // namespace

std::optional<u64> points_in(const Contest& contest) {
    double points = 1;
    for (const u32 view : std::span(contest.lanes.slots).first(contest.lanes.inputs))
        points *= static_cast<double>(contest.space.domains[view].high - contest.space.domains[view].low) + 1;
    if (points > most_points || !contest.surroundings().empty()) return std::nullopt;
    return static_cast<u64>(points);
}

Findings hunt(const Contest& contest, TryRunner& runner, const Effort& effort,
              const std::optional<Census>& census, const Watcher& watcher) {
    return Hunt(contest, runner, effort, watcher).run(census);
}

}  // namespace flagsweep::search

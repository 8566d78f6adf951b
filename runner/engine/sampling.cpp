#include "engine/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "metrics/timing.hpp"

namespace flagsweep {
namespace {

/// What events promise. No interval is narrower, however well the samples agree.
constexpr double event_resolution_us = 0.5;

class Rounds {
public:
    Rounds(Device& device, const std::vector<Contender*>& contenders, Contender* baseline,
           const RunSettings& settings)
        : device_(device), active_(contenders), baseline_(baseline), settings_(settings) {}

    /// False if the worker was lost, and with it what it knew of the programs and of the conditions.
    bool run() {
        for (Contender* each : active_) start(*each);
        if (has_baseline()) start(*baseline_);
        std::erase_if(active_, has_failed);
        // Each look is a chance to stop on luck, so they grow rarer.
        for (std::size_t next_look = fewest_samples; !active_.empty(); next_look += next_look / 2) {
            take(plan_until(next_look));
            // The baseline may lack its turn of the round that was cut short.
            if (!has_its_worker()) return false;
            std::erase_if(active_, [&](const Contender* each) {
                return each->failure || each->times_us.size() < next_look ||
                       affordable_samples(*each) == next_look || is_known(*each);
            });
        }
        return has_its_worker();
    }

private:
    struct Account {
        double spent_s = 0;
        int starved = 0;  // turns in which the GPU waited for the host, less the others
    };

    static bool has_failed(const Contender* contender) { return contender->failure.has_value(); }
    bool has_its_worker() const { return device_.workers_started() == worker_; }

    static void start(Contender& contender) {
        contender.times_us.clear();
        if (!contender.failure) attempt(contender, [&] { contender.program->warm_up(); });
    }

    bool has_baseline() const { return baseline_ != nullptr && !baseline_->failure; }

    std::size_t affordable_samples(const Contender& contender) {
        const auto taken = static_cast<double>(contender.times_us.size());
        if (taken == 0) return fewest_samples;
        const double all = taken * settings_.timing_budget_s / accounts_[&contender].spent_s;
        return static_cast<std::size_t>(std::clamp(all, taken, 2 * taken));
    }

    /// The order is new in each round, so that none gains from its place or its neighbour.
    std::vector<Contender*> plan_until(std::size_t look) {
        std::vector<Contender*> turns;
        for (std::size_t round = active_.front()->times_us.size(); round < look; ++round) {
            const auto start = std::ssize(turns);
            std::ranges::copy_if(active_, std::back_inserter(turns),
                                 [&](const Contender* each) { return round < affordable_samples(*each); });
            if (std::ssize(turns) == start) break;
            if (has_baseline() && std::find(turns.begin() + start, turns.end(), baseline_) == turns.end())
                turns.push_back(baseline_);
            std::shuffle(turns.begin() + start, turns.end(), random_);
        }
        return turns;
    }

    std::vector<Device::Turn> with_checks(const std::vector<Contender*>& plan) const {
        std::vector<Device::Turn> turns;
        std::map<const Contender*, std::size_t> planned;
        for (const Contender* each : plan) {
            const bool is_checked =
                std::cmp_less(each->times_us.size() + ++planned[each], settings_.determinism_runs);
            turns.push_back({each->program, is_checked ? each->first_run : Fingerprints()});
        }
        return turns;
    }

    void take(std::vector<Contender*> plan) {
        for (; !plan.empty() && has_its_worker(); std::erase_if(plan, has_failed)) {
            const auto start = Clock::now();
            const Device::TurnsTaken taken = device_.time(with_checks(plan), settings_.cold_l2);
            const std::size_t count = taken.samples.size();
            if (taken.failure) {
                plan[count]->failure = taken.failure;
                continue;
            }
            book(std::span(plan).first(count), taken.samples, seconds_since(start));
            if (taken.has_other_outputs) attempt(*plan[count - 1], plan[count - 1]->on_other_outputs);
            plan.erase(plan.begin(), plan.begin() + std::ssize(taken.samples));
        }
    }

    static void attempt(Contender& contender, const std::function<void()>& action) {
        try {
            action();
        } catch (const VariantFailure& failure) {
            contender.failure = failure;
        }
    }

    /// Each turn pays for its own time, and for an equal part of the gaps and of the baseline's turns.
    void book(std::span<Contender* const> turns, const std::vector<Sample>& samples, double seconds) {
        double baseline_s = 0;
        for (std::size_t turn = 0; turn < turns.size(); ++turn) {
            Contender& contender = *turns[turn];
            Account& account = accounts_[&contender];
            const double own_s =
                contender.times_us.emplace_back(std::max(samples[turn].microseconds, event_resolution_us)) /
                1e6;
            account.starved += samples[turn].waited_for_host ? 1 : -1;
            contender.waited_for_host = account.starved > 0;
            account.spent_s += own_s;
            seconds -= own_s;
            if (&contender == baseline_) baseline_s += own_s;
        }
        const auto payers = static_cast<double>(std::ssize(turns) - std::ranges::count(turns, baseline_));
        const double gaps_s = std::max(seconds, 0.0);
        for (const Contender* each : turns)
            accounts_[each].spent_s += each == baseline_ ? gaps_s / static_cast<double>(turns.size())
                                                         : (gaps_s + baseline_s) / payers;
    }

    /// How far a median may be in doubt, as a share of it.
    double allowed_doubt(std::span<const double> times_us) const {
        return std::max(settings_.timing_precision,
                        event_resolution_us / summarise_times(times_us).median_us);
    }

    bool is_known(const Contender& contender) const {
        const std::span<const double> own = contender.times_us;
        if (median_uncertainty(own) > allowed_doubt(own) * summarise_times(own).median_us) return false;
        if (!has_baseline() || &contender == baseline_) return true;
        const auto others = std::span(baseline_->times_us).first(own.size());
        const Speedup found = paired_speedup(others, own, 0);
        const double doubt = std::max(*found.high - found.ratio, found.ratio - *found.low) / found.ratio;
        const double allowed = std::max(allowed_doubt(others), allowed_doubt(own));
        // Near a tie, a narrower interval may change the verdict. Far from one, it changes only a digit.
        const bool is_clear = std::fabs(std::log(found.ratio)) > 3 * doubt;
        return doubt <= (is_clear ? allowed_doubt(others) + allowed_doubt(own) : allowed);
    }

    Device& device_;
    std::uint64_t worker_ = device_.workers_started();
    std::vector<Contender*> active_;
    Contender* baseline_;
    const RunSettings& settings_;
    std::map<const Contender*, Account> accounts_;
    std::minstd_rand random_;  // NOLINT(bugprone-random-generator-seed): any order serves
};

}  // namespace

void time_in_rounds(Device& device, const std::vector<Contender*>& contenders, Contender* baseline,
                    const RunSettings& settings) {
    while (!Rounds(device, contenders, baseline, settings).run()) continue;
    if (baseline == nullptr || baseline->failure) return;
    for (Contender* each : contenders) {
        if (each->failure) continue;
        const auto others = std::span(baseline->times_us).first(each->times_us.size());
        each->speedup =
            each == baseline ? Speedup{1, 1, 1} : paired_speedup(others, each->times_us, event_resolution_us);
    }
}

}  // namespace flagsweep

#pragma once

#include <deque>
#include <future>

#include "engine/known_results.hpp"
#include "engine/sampling.hpp"
#include "engine/session.hpp"
#include "model/row.hpp"

namespace flagsweep {

struct MeasuredOutput {
    std::size_t output = 0;  // index into Case::outputs
    Judgement judgement;
    std::optional<bool> deterministic;
    std::optional<double> spread;
};

/// What running one program or library gave.
struct Measurement {
    Status status = Status::ok;
    Fault fault = Fault::other;
    std::vector<std::string> notes;  // a failure's cause comes first
    std::vector<MeasuredOutput> outputs;
    std::optional<Timing> timing;
    std::optional<Speedup> speedup;
    Conditions conditions;
    std::optional<std::uint64_t> instructions;
    std::string printed;
    SourcePosition failed_at;
};

Measurement failed_measurement(const VariantFailure& failure);

/// Runs, judges and times the programs of one case. The baseline must come first.
class CaseRunner {
public:
    /// Uploads the inputs. The references are awaited when a result is first judged.
    /// Each distinct result is saved in `outputs_folder`, unless that is empty. `earlier` must hold for it.
    CaseRunner(Session& session, Device& device, const Case& planned,
               const std::filesystem::path& outputs_folder = {}, KnownResults earlier = {});

    /// Runs a program once, and leaves its timing to `finish`, beside that of the others that have entered.
    /// False if the device lacks the memory while it holds those.
    bool enter(const Program& program, bool is_baseline);
    /// Whether another should enter. Together they share the baseline's turns, but wait for each other.
    bool has_room() const;
    /// In the order of entering.
    std::vector<Measurement> finish();

    /// These need all that have entered to be finished.
    Measurement measure(const Program& program, bool is_baseline);
    Measurement measure_library(const std::string& library);

    /// For the next case. Empty if they are in doubt.
    KnownResults known_results() const;

    /// After a run.
    std::shared_ptr<const Array> read_output(std::size_t output, bool promoted = false);
    const Judge& judge_of(std::size_t output) const;

    const Case& planned() const { return planned_; }
    const CaseData& data() const { return data_; }
    Session& session() const { return session_; }
    Device& device() const { return device_; }

private:
    /// An output that host threads judge while the device times the programs.
    struct Pending {
        Digest fingerprint;
        std::shared_future<Judgement> judgement;
        std::shared_ptr<const Array> output;  // null if it was judged before, and so not copied
    };

    struct Entrant {
        std::shared_ptr<Device::Loaded> program;
        Measurement measurement;
        std::vector<Pending> pending;  // by the measurement's outputs
        Contender timed;
        double expected_s = 0;
    };

    Measurement measure_recorded();
    Measurement measure_perturbed();
    void fetch_references();
    void run_promoted();
    void run_shadow();
    bool enter(std::shared_ptr<Device::Loaded> program, const std::vector<std::size_t>& outputs);
    Measurement measure_on_host(const std::string& library);
    void compare_with_first_run(Entrant& entrant);
    void time_entrants();
    void repeat_runs(Entrant& entrant);
    Measurement conclude(Entrant& entrant);
    Pending start_judging(std::size_t output, bool is_baseline);

    Session& session_;
    Device& device_;
    const Case& planned_;
    CaseData data_;
    std::vector<Judge> judges_;  // by output
    std::shared_future<void> references_;
    KnownResults earlier_;
    KnownResults known_;
    bool has_varied_ = false;
    std::vector<std::shared_future<Judgement>> unjudged_;
    std::shared_ptr<Device::Loaded> baseline_;
    bool baseline_takes_turns_ = false;
    std::vector<double> baseline_times_us_;
    std::deque<Entrant> entrants_;
};

}  // namespace flagsweep

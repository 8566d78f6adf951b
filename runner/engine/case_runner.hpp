#pragma once

#include <future>

#include "engine/judge.hpp"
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
    /// Each distinct result is saved in `outputs_folder`, unless that is empty.
    CaseRunner(Session& session, Device& device, const Case& planned,
               std::filesystem::path outputs_folder = {});

    Measurement measure(const Program& program, bool is_baseline);
    Measurement measure_library(const std::string& library);

    /// Goes on with other inputs, and the references that follow from them. Only those inputs are uploaded.
    /// The baseline, which stays loaded, is measured again if it was before.
    std::optional<Measurement> change_inputs(const InputChanges& changes);

    /// After a run.
    std::shared_ptr<const Array> read_output(std::size_t output, bool promoted = false);
    const Judge& judge_of(std::size_t output) const;

    const Case& planned() const { return *planned_; }
    const CaseData& data() const { return *data_; }
    Session& session() const { return session_; }
    Device& device() const { return device_; }

private:
    /// An output that host threads judge while the device goes on.
    struct Pending {
        Digest fingerprint;
        std::shared_future<Judgement> judgement;
        std::shared_ptr<const Array> output;  // null if it was judged before, and so not copied
    };

    void start();
    Measurement measure_baseline();
    Measurement measure_recorded();
    Measurement measure_perturbed();
    void fetch_references();
    void run_promoted();
    void run_shadow();
    Measurement measure_on_device(Device::Loaded& program, const std::vector<std::size_t>& outputs,
                                  bool is_baseline);
    Measurement measure_on_host(const std::string& library);
    void compare_with_first_run(const std::vector<Pending>& pending, Measurement& measurement);
    void repeat_runs(Device::Loaded& program, bool is_baseline, const std::vector<Pending>& pending,
                     Measurement& measurement);
    void add_timing(TimeSamples samples, bool is_baseline, Measurement& measurement);
    Pending start_judging(std::size_t output, bool is_baseline);

    Session& session_;
    Device& device_;
    const Case* planned_;
    std::unique_ptr<const Case> changed_;  // what `planned_` points to, once inputs have changed
    std::filesystem::path outputs_folder_;
    std::unique_ptr<CaseData> data_;
    std::vector<Judge> judges_;  // by output
    std::shared_future<void> references_;
    /// By output and fingerprint: a result that was seen before is neither copied nor judged again.
    std::map<std::pair<std::size_t, Digest>, Judgement> judged_;
    std::optional<Device::Loaded> baseline_;
    std::optional<TimedBaseline> timed_baseline_;
    std::vector<double> baseline_times_us_;
};

}  // namespace flagsweep

#pragma once

#include <future>

#include "model/row.hpp"
#include "sweep/builds.hpp"
#include "sweep/host_data.hpp"
#include "sweep/judge.hpp"
#include "sweep/sampling.hpp"

namespace flagsweep {

/// What all cases on one device share.
struct Workbench {
    RunSettings settings;
    std::filesystem::path outputs_folder;  // empty unless outputs are saved
    Device& device;
    CompilePool& pool;
    Builds& builds;
    HostStore& store;
};

struct MeasuredOutput {
    std::size_t buffer = 0;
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
class CaseMeter {
public:
    /// Uploads the inputs. The references are awaited when a result is first judged.
    CaseMeter(const Case& planned, Workbench& bench);

    Measurement measure(const Program& program, bool is_baseline);
    Measurement measure_library(const std::string& library);

    /// After a run.
    Array read_output(std::size_t buffer, ElementType type);

    const Judge& judge_of(std::size_t buffer) const;
    const CaseData& data() const { return data_; }

private:
    /// An output that host threads judge while the device goes on.
    struct Pending {
        Digest fingerprint;
        std::shared_future<Judgement> judgement;
        std::shared_ptr<const Array> output;  // null if it was judged before, and so not copied
    };

    void fetch_references();
    void run_promoted();
    Measurement measure_on_device(Device::Loaded& program, const std::vector<std::size_t>& outputs,
                                  bool is_baseline);
    Measurement measure_on_host(const std::string& library);
    void compare_with_first_run(const std::vector<Pending>& pending, Measurement& measurement);
    void repeat_runs(Device::Loaded& program, bool is_baseline, const std::vector<Pending>& pending,
                     Measurement& measurement);
    void add_timing(TimeSamples samples, bool is_baseline, Measurement& measurement);
    Pending start_judging(std::size_t buffer, bool is_baseline);

    const Case& planned_;
    Workbench& bench_;
    CaseData data_;
    std::map<std::size_t, Judge> judges_;
    std::shared_future<void> references_;
    /// By buffer and fingerprint: a result that was seen before is neither copied nor judged again.
    std::map<std::pair<std::size_t, Digest>, Judgement> judged_;
    std::optional<Device::Loaded> baseline_;
    std::optional<TimedBaseline> timed_baseline_;
    std::vector<double> baseline_times_us_;
};

}  // namespace flagsweep

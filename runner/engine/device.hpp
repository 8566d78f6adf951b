#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/mapped_memory.hpp"
#include "base/worker.hpp"
#include "engine/device_worker.hpp"

namespace flagsweep {

/// A workload, and the stored bytes of its inputs in their order.
struct DeviceSetup {
    Workload workload;
    std::vector<std::shared_ptr<const MappedMemory>> inputs;
    /// No input is ever written again, so a device may keep its copy for later setups that have it.
    bool is_constant = false;
};

/// The device cannot be opened, or fails its check. Others may still work.
class DeviceLost : public MachineError {
public:
    using MachineError::MachineError;
};

/// A back end in a worker process. After a crash or a timeout another worker checks the device, and gets
/// the setup and the program again. Calls throw VariantFailure and MachineError.
class Device {
public:
    /// A program for the current setup. It reaches the worker when it is first used.
    class Loaded {
    public:
        Loaded(Device& device, const Program& program);
        Loaded(Device& device, const DeviceBlasCall& call);
        ~Loaded();
        Loaded(const Loaded&) = delete;
        Loaded& operator=(const Loaded&) = delete;

        void load() { id(); }
        /// Runs it, unless the worker has done so on this setup. A first run shows the back end how long it
        /// takes, and which inputs it changes.
        void warm_up();
        RunReport run(RunOptions options);
        TraceReport trace(const TraceRequest& request);

    private:
        friend Device;
        ProgramId id();

        Device& device_;
        std::string request_;
        ProgramId id_ = 0;
        std::uint64_t upload_ = 0;
        bool has_run_ = false;
    };

    struct Turn {
        Loaded* program = nullptr;
        Fingerprints expected;
    };

    /// The samples of the first turns.
    struct TurnsTaken {
        std::vector<Sample> samples;
        /// The last of them did not leave the expected fingerprints, and its outputs can be read.
        bool has_other_outputs = false;
        /// Of the turn after them. The samples then mean nothing.
        std::optional<VariantFailure> failure;
    };

    /// Returns at once; the device is opened meanwhile.
    Device(std::string backend, double timeout_s, int ordinal = 0);

    /// These wait, and throw DeviceLost.
    const DeviceInfo& info();
    void await_opening();

    /// Uploaded by the next call that needs it. If only inputs change, the others and the programs stay.
    void use(DeviceSetup setup);
    void upload();

    /// After a run.
    Digest fingerprint(std::size_t buffer);
    MappedMemory read(std::size_t buffer);

    /// The programs must be warmed up. It may stop short, even at none.
    TurnsTaken time(std::span<const Turn> turns, bool cold_l2);
    Conditions take_conditions();

    /// Grows when a failure ruins the worker.
    std::uint64_t workers_started() const { return workers_started_; }

    /// Lets the worker exit, which takes a GPU a tenth of a second, while the caller goes on.
    void close();

    /// The first of what kernels have printed since the last call.
    std::string take_output();

private:
    void start_worker();
    void replace_worker(const VariantFailure& cause);
    void provide_staging();
    Workload with_serials();
    wire::Reader call(const std::string& request, int attachment = -1, std::size_t runs = 1);

    std::string backend_;
    double timeout_s_;
    int ordinal_;
    std::optional<DeviceInfo> info_;
    DeviceSetup setup_;
    std::optional<Worker> worker_;
    MappedMemory staging_;  // outputs pass through it, a piece at a time
    bool described_ = false;
    bool opened_ = false;
    bool uploaded_ = false;
    bool takes_single_turns_ = false;
    std::set<std::size_t> replaced_;  // inputs that the worker has yet to get
    std::uint64_t workers_started_ = 0;
    std::uint64_t uploads_ = 0;
    /// Of the inputs that have been uploaded, for as long as they live.
    std::map<std::weak_ptr<const MappedMemory>, std::uint64_t, std::owner_less<>> serials_;
    std::uint64_t last_serial_ = 0;
    std::vector<ProgramId> unused_;
    std::string last_words_;
};

}  // namespace flagsweep

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/backend.hpp"
#include "process/mapped_memory.hpp"
#include "process/worker.hpp"

namespace flagsweep {

/// A workload, and the stored bytes of its inputs in their order.
struct DeviceSetup {
    Workload workload;
    std::vector<std::shared_ptr<const MappedMemory>> inputs;
};

/// A back end in a worker process. After a crash or a timeout, the next call starts another worker and
/// gives it the setup and the program again. Calls throw VariantFailure and MachineError.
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

        RunReport run(RunOptions options);
        std::optional<double> time(bool cold_l2);

    private:
        ProgramId id();

        Device& device_;
        std::string request_;
        ProgramId id_ = 0;
        std::uint64_t upload_ = 0;
    };

    /// Returns once the device is identified; its context is made meanwhile.
    Device(std::string backend, double timeout_s);

    const DeviceInfo& info() const { return info_; }
    bool is_emulated() const { return info_.backend == "emulator"; }

    /// Uploaded by the next call that needs it.
    void use(DeviceSetup setup);
    void upload();

    /// After a run.
    Digest fingerprint(std::size_t buffer);
    MappedMemory read(std::size_t buffer);

    /// The first of what kernels have printed since the last call.
    std::string take_output();

private:
    void start_worker();
    wire::Reader call(const std::string& request, int attachment = -1);

    std::string backend_;
    double timeout_s_;
    DeviceInfo info_;
    DeviceSetup setup_;
    std::optional<Worker> worker_;
    bool opening_ = false;
    bool uploaded_ = false;
    std::uint64_t uploads_ = 0;
    std::vector<ProgramId> unused_;
    std::string last_words_;
};

}  // namespace flagsweep

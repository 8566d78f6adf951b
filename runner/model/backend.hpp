#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/status.hpp"
#include "model/blas.hpp"
#include "model/conditions.hpp"
#include "model/program.hpp"
#include "model/workload.hpp"

namespace flagsweep {

/// What a back end can do. Callers ask for these, and not for its name.
struct Abilities {
    bool keeps_time = false;
    bool has_cublas = false;
    /// It runs PTX and checks each access, so it names source lines and has no guard zones.
    bool sees_accesses = false;
};

struct DeviceInfo {
    std::string backend;  // "gpu" or "emulator"
    std::string name;
    int architecture = 0;            // 90 for sm_90
    std::uint64_t memory_bytes = 0;  // 0 where buffers live in the host's memory
    std::string driver;              // empty without one
    Abilities abilities;
};

inline constexpr int emulated_architecture = 90;

using ProgramId = std::uint64_t;

struct RunOptions {
    /// Chooses the order of blocks and warps, where the back end has a say in it.
    std::uint64_t order_seed = 0;
    /// Every byte of an `out` buffer before the run. The default is a NaN in each float type.
    std::uint8_t poison = 0xff;
    /// For each launch. A back end that cannot stop itself is killed by its supervisor.
    double timeout_s = 60;
    /// Every byte of the other memory that nothing wrote: guard zones on a back end that cannot check each
    /// access, and otherwise registers, shared memory and local memory.
    std::uint8_t guard = 0xff;
};

struct TimeOptions {
    bool cold_l2 = true;
    double timeout_s = 60;  // for each launch
};

struct Sample {
    double microseconds = 0;
    bool waited_for_host = false;  // the device ran the launches faster than the host could queue them
};

struct RunReport {
    /// Thread-instructions executed, where they are counted.
    std::optional<std::uint64_t> instructions;
    /// One-line remarks for the row, such as what the emulator does not model exactly.
    std::vector<std::string> notes;
};

struct TraceRequest;
struct TraceReport;

/// Runs programs on one device. What costs only a variant throws VariantFailure; what ends the sweep
/// throws MachineError.
class Backend {
public:
    virtual ~Backend() = default;

    /// Replaces the buffers and launches, and unloads every program.
    virtual void load_workload(const Workload& workload) = 0;

    /// Gives an input other bytes, which stay alive as its first ones did. The programs stay loaded.
    virtual void replace_input(std::size_t buffer, std::span<const std::byte> initial) = 0;

    virtual ProgramId load_program(const Program& program) = 0;
    virtual ProgramId load_library(const DeviceBlasCall& call) = 0;
    virtual void unload(ProgramId program) = 0;

    /// Puts every buffer and `__device__` variable in its initial state, and runs the workload once.
    virtual RunReport run(ProgramId program, const RunOptions& options) = 0;

    /// Runs it likewise while it follows every value. Only a back end that sees accesses can.
    virtual void trace(ProgramId /*program*/, const TraceRequest& /*request*/, TraceReport& /*report*/) {
        throw VariantFailure(Status::unsupported, "only the emulator can trace");
    }

    /// Runs each likewise, and appends its sample. Only a back end that keeps time can. If it throws, there
    /// are as many new samples as turns before the failed one, and they mean nothing. Only the last
    /// turn's outputs can be read.
    virtual void time(std::span<const ProgramId> /*turns*/, const TimeOptions& /*options*/,
                      std::vector<Sample>& /*samples*/) {
        throw VariantFailure(Status::unsupported, "only a GPU keeps time");
    }

    /// The device's state during the `time` calls since the last time that it was asked.
    virtual Conditions take_conditions() { return {}; }

    /// Of a buffer after the last `run` or `time`. Equal bytes give equal digests on one back end.
    virtual Digest fingerprint(std::size_t buffer) = 0;
    virtual void read(std::size_t buffer, std::size_t offset, std::span<std::byte> into) = 0;

    /// Names the memory that `read` will fill from now on, and that the back end may use for uploads too.
    /// It must stay mapped until other memory is named.
    virtual void use_staging(std::span<std::byte> /*memory*/) {}
};

}  // namespace flagsweep

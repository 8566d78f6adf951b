#pragma once

#include <memory>
#include <vector>

#include "backend/emulator/buffers.hpp"
#include "backend/emulator/loaded_module.hpp"
#include "backend/emulator/machine/context.hpp"
#include "model/backend.hpp"

namespace flagsweep::emulator {

/// What follows a run.
struct Observers {
    /// By launch, in place of the plain ones.
    std::vector<std::shared_ptr<const Kernel>> kernels;
    trace::Tracer* tracer = nullptr;
    HazardSearch* hazards = nullptr;
    Allowance* allowance = nullptr;
};

/// A program, decoded and checked against a workload's launches. Workload and buffers must outlive it.
class LoadedProgram {
public:
    /// Where in the workload a run is.
    struct Position {
        u64 step = 0;
        std::size_t launch = 0;
    };

    LoadedProgram(const Program& program, const Workload& workload, Buffers& buffers);

    RunReport run(const RunOptions& options, Console& console);

    // The parts of `run`, for tracing.
    std::vector<std::shared_ptr<const Kernel>> traced_kernels(trace::Instrumentation& tracing) const;
    void reset(u8 poison);
    /// Gives the number of thread-instructions. After an exception, `position` tells where it came from.
    u64 run_steps(const RunOptions& options, Console& console, const Observers& observers);
    void run_alone(std::size_t launch, const RunOptions& options, Console& console,
                   const Observers& observers);
    void swap_buffers();
    void read_back_symbols();

    const Workload& workload() const { return workload_; }
    Position position() const { return position_; }
    std::span<Region* const> regions() const { return regions_; }
    /// The region that the buffer's name means at present.
    u64 region_for(std::size_t buffer) const { return region_of(address_of(buffer, SIZE_MAX)); }

private:
    /// The variables that a buffer is the start of, by module.
    using Bindings = std::map<std::size_t, u64>;

    Bindings bind(const DeviceBuffer& buffer) const;
    Environment environment_for(std::size_t launch, const RunOptions& options, Console& console,
                                const Observers& observers) const;
    void copy(const Copy& wanted, trace::Tracer* tracer);
    void relocate(const std::vector<Relocation>& pointers, std::byte* bytes, std::size_t module) const;
    void set_parameters(const Launch& launch, const Kernel& kernel, u64 step);
    u64 address_of(std::size_t buffer, std::size_t module) const;
    std::vector<std::string> notes() const;

    const Workload& workload_;
    Buffers& buffers_;
    std::vector<Region*> regions_;
    std::vector<std::unique_ptr<LoadedModule>> modules_;
    std::vector<const Kernel*> kernels_;  // by launch
    std::vector<Bindings> bindings_;      // by buffer
    std::vector<std::byte> parameters_;
    Position position_;
};

}  // namespace flagsweep::emulator

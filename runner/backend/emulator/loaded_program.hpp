#pragma once

#include <memory>
#include <vector>

#include "backend/emulator/buffers.hpp"
#include "backend/emulator/execute/deadline.hpp"
#include "backend/emulator/loaded_module.hpp"
#include "backend/emulator/machine/context.hpp"
#include "model/backend.hpp"

namespace flagsweep::emulator {

/// A program, decoded and checked against a workload's launches. Workload and buffers must outlive it.
class LoadedProgram {
public:
    LoadedProgram(const Program& program, const Workload& workload, Buffers& buffers);

    RunReport run(const RunOptions& options, Console& console);

private:
    /// The variables that a buffer is the start of, by module.
    using Bindings = std::map<std::size_t, u64>;

    Bindings bind(const DeviceBuffer& buffer) const;
    void reset(u8 poison);
    u64 run_steps(const RunOptions& options, Console& console, HazardSearch* search,
                  const Deadline& deadline);
    RunReport find_hazards(const RunOptions& options);
    void copy(const Copy& wanted);
    void relocate(const std::vector<Relocation>& pointers, std::byte* bytes, std::size_t module) const;
    void set_parameters(const Launch& launch, const Kernel& kernel, u64 step);
    u64 address_of(std::size_t buffer, std::size_t module) const;
    void read_back_symbols();
    std::vector<std::string> notes() const;

    const Workload& workload_;
    Buffers& buffers_;
    std::vector<Region*> regions_;
    std::vector<std::unique_ptr<LoadedModule>> modules_;
    std::vector<const Kernel*> kernels_;  // by launch
    std::vector<Bindings> bindings_;      // by buffer
    std::vector<std::byte> parameters_;
};

}  // namespace flagsweep::emulator

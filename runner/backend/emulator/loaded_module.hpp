#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/emulator/decode/decoder.hpp"
#include "backend/emulator/hopper/ptxas.hpp"
#include "backend/emulator/machine/addresses.hpp"
#include "base/mapped_memory.hpp"
#include "model/program.hpp"

namespace flagsweep::emulator {

/// A module's parsed PTX, the memory of its variables and its decoded kernels.
class LoadedModule {
public:
    /// Appends a region for each `__device__` and `__constant__` variable.
    LoadedModule(const Module& module, std::vector<Region*>& regions);

    /// Both take the user's name.
    const Kernel& kernel(const std::string& entry);
    std::optional<u64> variable_region(const std::string& name) const;

    /// One of its kernels, decoded anew for tracing.
    std::unique_ptr<Kernel> traced(const Kernel& kernel, trace::Instrumentation& tracing) const {
        return decode_kernel(ptx_, *kernel.source, globals_, ptxas_mode_, &tracing);
    }

    /// Gives the variables that were written their initial values again.
    void reset_variables();

private:
    const std::string& lowered(const std::string& name) const;
    void initialise(const ptx::Variable& variable, const Region& region) const;

    ptx::Module ptx_;
    std::map<std::string, std::string> lowered_names_;
    hopper::PtxasMode ptxas_mode_;
    SymbolTable globals_;
    std::map<u64, std::pair<const ptx::Variable*, Region>> variables_;  // by region index
    MappedMemory storage_;
    std::map<std::string, std::unique_ptr<Kernel>> kernels_;
};

}  // namespace flagsweep::emulator

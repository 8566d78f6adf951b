#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backend/emulator/machine/op.hpp"
#include "ptx/module.hpp"

namespace flagsweep::emulator {

/// Bytes of a stack frame, or of a launch's parameters.
struct Extent {
    u32 offset = 0;
    u32 bytes = 0;
};

/// The variables through which a call passes its values, on the caller's or the callee's side.
struct CallVariables {
    std::vector<Extent> arguments;
    std::vector<Extent> results;
};

struct Function {
    /// In an order that lets diverged lanes meet again if the hindmost always run first.
    std::vector<Op> ops;
    u32 register_bytes = 0;
    /// Registers that some path reads before writing them.
    std::vector<Slot> poisoned;
    u32 stack_bytes = 0;
    CallVariables own;
    std::vector<CallVariables> calls;
};

struct SharedArray {
    std::string name;
    u32 offset = 0;
    u32 bytes = 0;
};

/// An entry and all that it can call, decoded.
struct Kernel {
    const ptx::Module* module = nullptr;
    const ptx::Function* source = nullptr;
    /// By their index in the module.
    std::map<u64, Function> functions;
    const Function* entry = nullptr;
    std::vector<CacheLine> constants;
    /// Computes those of the constants that depend on the launch.
    std::vector<Op> preamble;
    std::vector<Extent> parameters;
    /// The first is the dynamic array; the launch gives it its place and size.
    std::vector<SharedArray> shared_arrays{{"dynamic shared memory"}};
    u32 static_shared_bytes = 0;
    bool has_gates = false;
    /// In bytes, up to four, among the stores that other threads can see.
    u32 narrowest_store = 4;
    std::vector<std::shared_ptr<const void>> details;  // of its ops
    /// Why each instruction that could not be decoded is unsupported. It fails only if it is executed.
    std::vector<std::string> refusals;
    /// Remarks for the run's report, each with the first source line that it applies to.
    std::map<std::string, int> notes;
};

inline void add_note(Kernel& kernel, const std::string& remark, int location) {
    kernel.notes.try_emplace(remark, location);
}

}  // namespace flagsweep::emulator

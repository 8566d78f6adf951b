#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/emulator/machine/kernel.hpp"

namespace flagsweep::emulator {

/// Why an instruction cannot be decoded. The text may be empty.
class Refusal : public std::runtime_error {
public:
    explicit Refusal(const std::string& reason = "") : std::runtime_error(reason) {}
};

struct Symbol {
    /// `global` for all that lies in a Region, `local` for all that lies in a stack frame.
    ptx::Space storage = ptx::Space::global;
    u64 address = 0;  // within the frame, for what is local
    u64 bytes = 0;
};

using SymbolTable = std::unordered_map<std::string, Symbol>;

/// What the functions of one kernel share while they are decoded. Shared arrays get their place, and
/// functions become wanted, when they are first named.
class KernelSymbols {
public:
    KernelSymbols(Kernel& kernel, const SymbolTable& globals) : kernel_(kernel), globals_(globals) {}

    Kernel& kernel() { return kernel_; }

    /// Lays out the function's parameters and stack frame, and makes its names the visible ones.
    void enter(const ptx::Function& source, Function& function);
    Symbol find(const std::string& name);
    /// The shared memory that the driver sets aside for cooperative groups.
    u32 reserved_shared_address();

    void want_function(u64 index);
    /// Those whose address is in a variable's initial value.
    void want_stored_functions();
    /// A function that is wanted and not yet decoded.
    std::optional<u64> next_wanted();

    Slot constant(u64 bits, Width width);
    /// One that no other operand shares, for the preamble to fill.
    Slot new_constant(Width width, u64 bits = 0);

private:
    Symbol place_shared(const ptx::Variable& variable);

    Kernel& kernel_;
    const SymbolTable& globals_;
    const ptx::Function* function_ = nullptr;
    SymbolTable own_;
    std::map<const ptx::Variable*, Symbol> shared_;
    std::vector<u64> wanted_;
    std::map<std::pair<u64, Width>, Slot> constants_;
};

/// The user's name for a variable, as far as its mangled name shows it.
std::string readable_name(const std::string& mangled);

}  // namespace flagsweep::emulator

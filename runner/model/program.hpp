#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/digest.hpp"

namespace flagsweep {

/// What a kernel needs of a multiprocessor.
struct Resources {
    std::int64_t registers = 0;
    std::int64_t shared_bytes = 0;  // static
    std::int64_t local_bytes = 0;
};

/// One compilation of a source file.
struct Module {
    std::string ptx;
    std::string cubin;
    /// Entries and symbols as the user wrote them, to their names in the PTX and the cubin.
    std::map<std::string, std::string> lowered_names;
    /// Lowered names of the `__device__` variables, which a run may change and the next must not see.
    std::vector<std::string> mutable_globals;
    /// False where `ptxas` was told not to fuse multiplies and adds.
    bool ptxas_fuses = true;
    /// False in a debug build and at level 0, where `ptxas` translates each instruction by itself.
    bool ptxas_optimises = true;
    /// Equal where machine code, data and relocations are, whatever options made them.
    Digest code;
    /// The most that any of the entries needs.
    Resources resources;
    /// What the user should know about how it was built.
    std::vector<std::string> notes;
};

/// One variant of a case, compiled. Launches with defines of their own have a module of their own.
struct Program {
    std::vector<Module> modules;
};

}  // namespace flagsweep

#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/program.hpp"

namespace flagsweep {

/// What a program's PTX says about its arithmetic.
struct ProgramFacts {
    /// How often each floating-point instruction appears: "div.rn.f32".
    std::map<std::string, std::uint64_t> operations;
    /// An atomic or a clock, which can make a sound kernel's runs differ: "atom.cas.b32". Empty without any.
    std::string timing_dependent;
};

ProgramFacts facts_of(const Program& program);

}  // namespace flagsweep

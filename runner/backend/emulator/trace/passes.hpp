#pragma once

#include "backend/emulator/loaded_program.hpp"
#include "model/trace.hpp"

namespace flagsweep::emulator::trace {

/// Makes as many passes as the request takes. Throws VariantFailure, but not for a diagnosis, which reports
/// why it could not go on.
TraceReport trace_program(LoadedProgram& program, const TraceRequest& request);

struct TracedProgram;

TraceReport diagnose(TracedProgram& traced);

}  // namespace flagsweep::emulator::trace

#pragma once

#include "backend/emulator/execute/allowance.hpp"
#include "backend/emulator/loaded_program.hpp"
#include "backend/emulator/trace/tracer.hpp"

namespace flagsweep::emulator::trace {

/// A program, decoded for one request.
struct TracedProgram {
    TracedProgram(LoadedProgram& loaded, const TraceRequest& asked);

    /// In all launches of all steps.
    u64 blocks() const;

    LoadedProgram& program;
    const TraceRequest& request;
    Instrumentation code;
    std::vector<std::shared_ptr<const Kernel>> kernels;
};

/// An element of an output whose shadow is not empty.
struct Element {
    std::size_t index = 0;
    Number number;  // for an integer, only its taint and real value
};

/// One run of a TracedProgram. Its outputs can be read until the next pass begins.
class Pass {
public:
    /// `leftovers` fills the memory that is no buffer's.
    explicit Pass(TracedProgram& traced, u8 leftovers = RunOptions().guard);

    Tracer& tracer() { return tracer_; }
    /// Before `run`: moves the true value of each float input up or down by this share of it.
    void perturb_inputs(double amount);

    /// False if the allowance ended it early. Throws VariantFailure.
    bool run(Allowance* allowance = nullptr, HazardSearch* hazards = nullptr);
    /// Part of one later launch, after the run was ended early. It ignores failures, since its data are
    /// wrong.
    void glance_at(std::size_t launch, Allowance allowance, HazardSearch& hazards);
    u64 instructions() const { return instructions_; }

    /// In the output's whole buffer.
    Taint worst_taint(const StoredOutput& output);
    /// Gives whether any of them has a taint.
    bool copy_true_values(const StoredOutput& output, OutputTrace& into);
    std::vector<Element> marked_elements(const StoredOutput& output);
    Number element(const StoredOutput& output, std::size_t index);
    /// Of the outputs' real bits.
    Digest fingerprint() const;

private:
    Number element_in(const Area& area, const StoredOutput& output, std::size_t index) const;

    TracedProgram& traced_;
    RunOptions options_;
    Tracer tracer_;
    u64 instructions_ = 0;
};

}  // namespace flagsweep::emulator::trace

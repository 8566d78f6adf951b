#include "backend/emulator/decode/decoder.hpp"

#include <fmt/core.h>

#include "backend/emulator/decode/emitter.hpp"
#include "backend/emulator/hazards/unset_registers.hpp"
#include "backend/emulator/hopper/approximate.hpp"
#include "backend/emulator/hopper/ptxas.hpp"
#include "backend/emulator/instructions/table.hpp"
#include "backend/emulator/trace/rules.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

std::string refusal_message(const ptx::Module& module, const ptx::Instruction& instruction,
                            std::string_view reason) {
    const std::string place = ptx::describe_location(module, instruction.location);
    return fmt::format("the emulator does not support '{}' at {}{}{}", instruction.name(),
                       place.empty() ? fmt::format("PTX line {}", instruction.ptx_line) : place,
                       reason.empty() ? "" : ": ", reason);
}

struct Instrumenters {
    std::optional<trace::Instrumenter> shadows;
    std::optional<UnsetRegisters> unset;
};

void decode_instruction(Emitter& out, const ptx::Instruction& instruction, Instrumenters& instrumenters) {
    out.begin_instruction(instruction);
    try {
        const auto decode = [&] {
            const Row* row = find_row(instruction);
            if (row == nullptr) throw Refusal();
            row->decode(out, row->operation);
        };
        if (instrumenters.unset) instrumenters.unset->emit_checks();
        instrumenters.shadows ? instrumenters.shadows->instrument(decode) : decode();
        out.hoist_if_uniform();
        if (const std::string name = instruction.name(); !hopper::is_modelled_exactly(name))
            out.note(name + " is not emulated bit for bit");
    } catch (const Refusal& refusal) {
        out.refuse_instruction(refusal_message(*out.symbols().kernel().module, instruction, refusal.what()));
    }
}

void decode_function(const ptx::Function& source, Function& function, KernelSymbols& symbols,
                     trace::Instrumentation* tracing) {
    Emitter out(source, function, symbols, tracing != nullptr);
    Instrumenters instrumenters;
    if (tracing != nullptr) instrumenters.shadows.emplace(out, *tracing);
    if (tracing != nullptr && tracing->goal == TraceGoal::diagnose) instrumenters.unset.emplace(out);
    for (const std::size_t block : out.flow().layout) {
        out.begin_block(block);
        for (std::size_t index = out.flow().blocks[block].begin; index < out.flow().blocks[block].end;
             ++index)
            if (!source.body[index].is_label()) decode_instruction(out, source.body[index], instrumenters);
        out.end_block(block);
    }
    out.finish();
}

}  // namespace

std::unique_ptr<Kernel> decode_kernel(const ptx::Module& module, const ptx::Function& entry,
                                      const SymbolTable& globals, hopper::PtxasMode ptxas_mode,
                                      trace::Instrumentation* tracing) {
    auto kernel = std::make_unique<Kernel>();
    kernel->module = &module;
    kernel->source = &entry;
    KernelSymbols symbols(*kernel, globals);
    const u64 entry_index = &entry - module.functions.data();
    symbols.want_function(entry_index);
    kernel->entry = &kernel->functions[entry_index];
    while (const auto index = symbols.next_wanted()) {
        ptx::Function source = module.functions[*index];
        for (const hopper::Uncertainty& doubt : hopper::apply_ptxas(source, ptxas_mode))
            add_note(*kernel, "may differ from a GPU: " + doubt.reason, doubt.location);
        source.body.push_back({.opcode = "ret"});
        decode_function(source, kernel->functions[*index], symbols, tracing);
    }
    return kernel;
}

}  // namespace flagsweep::emulator

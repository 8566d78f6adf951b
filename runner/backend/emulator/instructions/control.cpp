#include "backend/emulator/instructions/system_calls.hpp"
#include "backend/emulator/instructions/table.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {
namespace control {

void decode_branch(Emitter& out, const Operation& /*unused*/) { out.jump_to(out.operand(0).name); }

bool selects(u32 index, u32 position) { return index == position; }

void run_trap(Context& context, const Op& op, Mask lanes) { crash(context, op, first_lane(lanes), "trap"); }

/// A chain of tests. An index beyond the list traps.
void decode_indexed_branch(Emitter& out, const Operation& test) {
    if (out.instruction().guard) throw Refusal();
    const Slot index = out.source(0, Type::u32);
    u32 position = 0;
    for (const std::string& label : ptx::branch_labels(out.source_function(), out.instruction())) {
        const Slot chosen = out.apply(test, {index, out.constant(position++)});
        Op& jump = out.jump_to(label);
        jump.guard = chosen.offset;
        jump.guard_flip = 0;
    }
    out.emit({.run = run_trap});
}

void decode_return(Emitter& out, const Operation& /*unused*/) {
    const bool ends_thread = out.source_function().is_entry || out.instruction().opcode == "exit";
    out.emit({.flow = ends_thread ? Flow::exit : Flow::leave});
}

void decode_trap(Emitter& out, const Operation& /*unused*/) { out.emit({.run = run_trap}); }

std::vector<Extent> frame_extents(Emitter& out, std::span<const ptx::Operand> variables) {
    std::vector<Extent> extents;
    for (const ptx::Operand& variable : variables) {
        if (variable.kind != ptx::Operand::Kind::symbol)
            throw Refusal("it passes a value outside .param space");
        const Symbol symbol = out.symbols().find(variable.name);
        if (symbol.storage != ptx::Space::local) throw Refusal();
        extents.push_back({static_cast<u32>(symbol.address), static_cast<u32>(symbol.bytes)});
    }
    return extents;
}

/// `call (results), callee, (arguments), prototype`, where all but the callee may be absent.
void decode_call(Emitter& out, const Operation& /*unused*/) {
    const auto list_at = [&](std::size_t index) {
        const bool is_list =
            index < out.operand_count() && out.operand(index).kind == ptx::Operand::Kind::list;
        return is_list ? std::span(out.operand(index).elements) : std::span<const ptx::Operand>();
    };
    const std::size_t position = out.operand(0).kind == ptx::Operand::Kind::list ? 1 : 0;
    const ptx::Operand& callee = out.operand(position);
    if (callee.is_register()) {
        out.symbols().want_stored_functions();
    } else if (const auto* function = out.symbols().kernel().module->find_function(callee.name);
               function == nullptr || !function->is_defined) {
        return decode_system_call(out, callee.name, list_at(position + 1), list_at(0));
    }
    auto& calls = out.function().calls;
    calls.push_back({frame_extents(out, list_at(position + 1)), frame_extents(out, list_at(0))});
    out.emit({.sources = {out.read(callee, Type::u64)},
              .immediate = static_cast<s64>(calls.size()) - 1,
              .flow = Flow::call});
}

constexpr Row rows[] = {
    {"bra uni?", {}, decode_branch}, {"brx idx uni?", simd<selects>, decode_indexed_branch},
    {"call uni?", {}, decode_call},  {"ret|exit uni?", {}, decode_return},
    {"trap|brkpt", {}, decode_trap},
};

}  // namespace control
}  // namespace

std::span<const Row> control_rows() { return control::rows; }

}  // namespace flagsweep::emulator

#include "backend/emulator/trace/rules.hpp"

#include <algorithm>
#include <unordered_map>

#include "backend/emulator/instructions/basic.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator::trace {
namespace {

/// Where a traced build puts the calls of the math library, whose inlined code takes their location.
constexpr std::string_view library_file = "__nv_flagsweep_library";

Rule rule_for(const ptx::Instruction& instruction) {
    static const std::unordered_map<std::string_view, Rule> by_opcode{
        {"atom", trace_atomic},
        {"cp", trace_copy},
        {"cvt", trace_conversion},
        {"cvta", trace_move},
        {"ld", trace_load},
        {"ldu", trace_load},
        {"mov", trace_move},
        {"red", trace_atomic},
        {"selp", trace_selection},
        {"set", trace_comparison},
        {"setp", trace_comparison},
        {"shfl", trace_shuffle},
        {"st", trace_store},
        {"ldmatrix", trace_matrix_access},
        {"stmatrix", trace_matrix_access},
        {"mma", trace_matrix_product},
        {"movmatrix", trace_transposition},
    };
    if (instruction.opcode == "wmma")
        return instruction.has("mma") ? trace_matrix_product : trace_matrix_access;
    if (const auto found = by_opcode.find(instruction.opcode); found != by_opcode.end()) return found->second;
    const auto type = instruction.type();
    return type && ptx::is_float(*type) ? trace_arithmetic : trace_integer;
}

bool is_plain_move(const ptx::Instruction& instruction) {
    return instruction.opcode == "mov" && instruction.operands.size() == 2 &&
           instruction.operands[0].is_register();
}

}  // namespace

Instrumenter::Instrumenter(Emitter& emitter, Instrumentation& code)
    : out_(emitter),
      code_(code),
      function_(emitter.source_function()),
      writers_(function_.registers.size()),
      is_needed_(writers_.size()) {
    for (const ptx::Instruction& instruction : function_.body)
        for (const ptx::RegisterId written : ptx::registers_written(instruction))
            writers_[written].push_back(&instruction);
    if (!function_.name.starts_with("__internal_")) find_needed_registers();
}

bool Instrumenter::is_in_library(const ptx::Instruction& instruction) const {
    if (function_.name.starts_with("__internal_")) return true;
    const auto stack = ptx::inline_stack(*out_.symbols().kernel().module, instruction.location);
    return std::ranges::any_of(
        stack, [](const SourcePosition& place) { return place.file.ends_with(library_file); });
}

/// Whether it is traced even if no shadow of its results is needed.
bool Instrumenter::is_root(const ptx::Instruction& instruction) const {
    const std::string& opcode = instruction.opcode;
    if (opcode == "setp")
        return !diagnoses() && ptx::is_float(instruction.type().value_or(Type::b32)) &&
               !is_in_library(instruction);
    const auto is_address = [](const ptx::Operand& operand) {
        return operand.kind == ptx::Operand::Kind::address;
    };
    if (opcode == "ld" || opcode == "ldu" || std::ranges::none_of(instruction.operands, is_address))
        return false;
    // A line's number may spill over to the next instruction, so the library's alone is no proof.
    return !is_in_library(instruction) || !(instruction.has("local") || instruction.has("param"));
}

std::vector<ptx::RegisterId> Instrumenter::inputs_of(const ptx::Instruction& instruction) const {
    ptx::Instruction data = instruction;
    if (instruction.opcode == marker_opcode && data.operands.size() > 1) data.operands[1] = {};
    for (ptx::Operand& operand : data.operands)
        if (operand.kind == ptx::Operand::Kind::address && !diagnoses()) operand.elements.clear();
    std::vector<ptx::RegisterId> inputs = ptx::registers_read(data);
    std::erase_if(inputs,
                  [&](ptx::RegisterId input) { return function_.registers[input].type == Type::pred; });
    return inputs;
}

/// Those that can reach memory. The inside of a marked call cannot, since its marker ignores the result's
/// shadow.
void Instrumenter::find_needed_registers() {
    std::vector<const ptx::Instruction*> pending;
    for (const ptx::Instruction& instruction : function_.body)
        if (is_root(instruction)) pending.push_back(&instruction);
    while (!pending.empty()) {
        const ptx::Instruction& instruction = *pending.back();
        pending.pop_back();
        for (const ptx::RegisterId input : inputs_of(instruction)) {
            if (is_needed_[input]) continue;
            is_needed_[input] = true;
            pending.insert(pending.end(), writers_[input].begin(), writers_[input].end());
        }
    }
}

void Instrumenter::instrument(const std::function<void()>& decode) {
    const ptx::Instruction& instruction = out_.instruction();
    const std::function<void()> pass_result_on = [&] { out_.assign(out_.source(1, out_.type())); };
    decode_ = instruction.opcode == marker_opcode ? &pass_result_on : &decode;
    first_op_ = out_.function().ops.size();
    const auto is_needed = [&](ptx::RegisterId written) { return is_needed_[written]; };
    if (is_root(instruction) || std::ranges::any_of(ptx::registers_written(instruction), is_needed))
        rule_for(instruction)(*this);
    else
        execute();
}

std::optional<std::size_t> Instrumenter::own_op(bool (*test)(const Op&)) {
    const std::vector<Op>& ops = out_.function().ops;
    for (std::size_t index = first_op_; index < ops.size(); ++index)
        if (test(ops[index])) return index;
    return std::nullopt;
}

void Instrumenter::insert(std::size_t index, const Op& op) {
    out_.emit(op);
    std::vector<Op>& ops = out_.function().ops;
    std::rotate(ops.begin() + static_cast<std::ptrdiff_t>(index), ops.end() - 1, ops.end());
}

Traced Instrumenter::source(const ptx::Operand& operand, Type type) {
    ptx::Operand plain = operand;
    plain.negated = false;
    Traced traced{.real = out_.read(plain, type), .type = type, .negated = operand.negated};
    if (!operand.is_register()) return traced;
    traced.shadow = out_.read(plain, function_.registers[operand.reg].type);
    if (traced.real == traced.shadow && std::ranges::count(writers_[operand.reg], &out_.instruction()) != 0)
        traced.real = out_.apply(copy_of(traced.real.width), {traced.real});
    return traced;
}

Traced Instrumenter::result(const ptx::Operand& operand, Type type) {
    if (operand.is_register())
        return {out_.read(operand, type), out_.read(operand, function_.registers[operand.reg].type), type};
    const Slot scratch = out_.scratch(width_of(type));
    return {scratch, scratch, type};
}

Site Instrumenter::site_at(int location, const std::string& part) {
    const ptx::Module& module = *out_.symbols().kernel().module;
    const auto [known, is_new] = users_lines_.try_emplace(location);
    auto& [position, own_location] = known->second;
    if (is_new) {
        position = ptx::users_line(module, location);
        own_location = location;
        for (const SourcePosition& inner : ptx::inline_stack(module, location)) {
            if (inner.line == position.line && inner.file == position.file) break;
            own_location = module.locations[own_location].inlined_at;
        }
    }
    const auto line =
        std::ranges::find_if(code_.lines, [&, wanted = &position](const Instrumentation::Line& other) {
            return other.position.line == wanted->line && other.position.file == wanted->file &&
                   other.part == part;
        });
    const auto index = static_cast<u32>(line - code_.lines.begin());
    if (line == code_.lines.end()) code_.lines.push_back({position, part});
    return {index, own_location};
}

Site Instrumenter::site() { return site_at(out_.instruction().location); }

Site Instrumenter::float_site(int precision, const std::string& part) {
    Site made = site_at(out_.instruction().location, part);
    made.gauge = static_cast<u32>(code_.gauges.size());
    code_.gauges.push_back(made.line);
    if (precision == 0) return made;
    code_.lines[made.line].rounds = true;
    code_.coarsest_precision = std::min(code_.coarsest_precision, precision);
    return made;
}

std::optional<u64> Instrumenter::literal(const ptx::Operand& operand, Type type) const {
    if (operand.is_immediate()) return ptx::literal_bits(operand, type);
    if (!operand.is_register() || writers_[operand.reg].size() != 1) return std::nullopt;
    const ptx::Instruction& writer = *writers_[operand.reg].front();
    if (!is_plain_move(writer) || !writer.operands[1].is_immediate()) return std::nullopt;
    return ptx::literal_bits(writer.operands[1], type);
}

bool Instrumenter::is_sum(const ptx::Operand& operand) const {
    return operand.is_register() &&
           std::ranges::any_of(writers_[operand.reg], [](const ptx::Instruction* writer) {
               return writer->opcode == "add" || writer->opcode == "sub" || writer->opcode == "fma";
           });
}

bool Instrumenter::is_made_on_this_line(const ptx::Operand& operand) {
    if (!operand.is_register()) return false;
    std::vector<ptx::RegisterId> copies{operand.reg};
    for (std::size_t next = 0; next < copies.size(); ++next) {
        for (const ptx::Instruction* writer : writers_[copies[next]]) {
            if (!is_plain_move(*writer)) {
                if (writer->opcode != "ld" && site_at(writer->location).line == site().line) return true;
            } else if (const ptx::Operand& from = writer->operands[1];
                       from.is_register() && std::ranges::count(copies, from.reg) == 0) {
                copies.push_back(from.reg);
            }
        }
    }
    return false;
}

Taint lose_track(const Context& context, const Site& site, unsigned lane) {
    return tracer_of(context).note(Mishap::lost, site, context, lane,
                                   [] { return "the bits of a rounded float are taken apart"; });
}

}  // namespace flagsweep::emulator::trace

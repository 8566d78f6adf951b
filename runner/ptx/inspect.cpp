#include "ptx/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace flagsweep::ptx {
namespace {

void collect_registers(const Operand& operand, std::vector<RegisterId>& into) {
    if (operand.is_register()) into.push_back(operand.reg);
    for (const Operand& element : operand.elements) collect_registers(element, into);
}

std::string operand_text(const Function& function, const Operand& operand);

std::string joined_text(const Function& function, const std::vector<Operand>& operands, const char* between) {
    std::string text;
    for (const Operand& operand : operands)
        text.append(text.empty() ? "" : between).append(operand_text(function, operand));
    return text;
}

std::string operand_text(const Function& function, const Operand& operand) {
    const auto value = static_cast<std::int64_t>(operand.bits);
    const std::string offset = value == 0 ? "" : fmt::format("+{}", value);
    const char* minus = operand.negated ? "-" : "";
    switch (operand.kind) {
        case Operand::Kind::reg: {
            const Register& reg = function.registers[operand.reg];
            return (operand.negated && reg.type == Type::pred ? "!" : minus) + reg.name;
        }
        case Operand::Kind::integer: return fmt::format("{}{}", minus, value);
        case Operand::Kind::f32: return fmt::format("{}0f{:08X}", minus, operand.bits);
        case Operand::Kind::f64: return fmt::format("{}0d{:016X}", minus, operand.bits);
        case Operand::Kind::special: return operand.name;
        case Operand::Kind::symbol: return operand.name + offset;
        case Operand::Kind::address:
            return "[" + joined_text(function, operand.elements, ", ") + offset + "]";
        case Operand::Kind::vector: return "{" + joined_text(function, operand.elements, ", ") + "}";
        case Operand::Kind::pair: return joined_text(function, operand.elements, "|");
        case Operand::Kind::list: return "(" + joined_text(function, operand.elements, ", ") + ")";
        case Operand::Kind::sink: break;
    }
    return "_";
}

bool is_cudas_header(std::filesystem::path path) {
    if (path.filename().string().starts_with("__nv")) return true;
    for (const char* library : {"/triton/language/", "/numba/cuda/"})
        if (path.string().find(library) != std::string::npos) return true;
    std::error_code unreadable;
    while (path.has_relative_path()) {
        if (std::filesystem::exists((path = path.parent_path()) / "cuda_runtime.h", unreadable)) return true;
    }
    return false;
}

std::string file_and_line(const SourcePosition& position) {
    return fmt::format("{}:{}", std::filesystem::path(position.file).filename().string(), position.line);
}

}  // namespace

bool is_pytorchs_file(std::string_view path) {
    constexpr std::array folders{"include/torch/", "include/ATen/", "include/c10/", "include/THC/"};
    return std::ranges::any_of(
        folders, [&](const char* folder) { return path.find(folder) != std::string_view::npos; });
}

bool has_destination(const Instruction& instruction) {
    if (instruction.operands.empty()) return false;
    const Operand::Kind first = instruction.operands.front().kind;
    if (first == Operand::Kind::address) return false;
    if (instruction.opcode == "call") return first == Operand::Kind::list;
    if (instruction.opcode == "bar" || instruction.opcode == "barrier") return instruction.has("red");
    constexpr std::array<std::string_view, 5> readers{"bra", "brx", "nanosleep", "stackrestore", "pmevent"};
    return std::find(readers.begin(), readers.end(), instruction.opcode) == readers.end();
}

std::vector<RegisterId> registers_read(const Instruction& instruction) {
    std::vector<RegisterId> found;
    if (instruction.guard) collect_registers(*instruction.guard, found);
    for (std::size_t index = has_destination(instruction) ? 1 : 0; index < instruction.operands.size();
         ++index)
        collect_registers(instruction.operands[index], found);
    return found;
}

std::vector<RegisterId> registers_written(const Instruction& instruction) {
    std::vector<RegisterId> found;
    if (has_destination(instruction)) collect_registers(instruction.operands.front(), found);
    return found;
}

std::vector<SourcePosition> inline_stack(const Module& module, int location) {
    std::vector<SourcePosition> stack;
    for (; location >= 0; location = module.locations[location].inlined_at) {
        const Location& place = module.locations[location];
        const auto file = module.files.find(place.file);
        stack.push_back({file == module.files.end() ? "" : file->second, place.line, place.column});
    }
    return stack;
}

SourcePosition users_line(const Module& module, int location) {
    for (const SourcePosition& position : inline_stack(module, location)) {
        if (position.line > 0 && !is_cudas_header(position.file) && !is_pytorchs_file(position.file))
            return {position.file, position.line};
    }
    return {};
}

std::string describe_location(const Module& module, int location) {
    std::vector<SourcePosition> stack = inline_stack(module, location);
    std::erase_if(stack, [](const SourcePosition& position) { return position.line == 0; });
    if (stack.empty()) return "";
    std::string inner = file_and_line(stack.front());
    const std::string outer = file_and_line(stack.back());
    return inner == outer ? inner : inner + ", inlined at " + outer;
}

std::string to_string(const Function& function, const Instruction& instruction) {
    if (instruction.is_label()) return instruction.label + ":";
    std::string text = instruction.guard ? "@" + operand_text(function, *instruction.guard) + " " : "";
    text += instruction.name();
    if (!instruction.operands.empty()) text += " " + joined_text(function, instruction.operands, ", ");
    return text;
}

std::vector<std::string> branch_labels(const Function& function, const Instruction& instruction) {
    if (instruction.operands.empty()) return {};
    const std::string& name = instruction.operands.back().name;
    if (instruction.opcode == "bra") return {name};
    const auto list = function.branch_targets.find(name);
    if (instruction.opcode == "brx" && list != function.branch_targets.end()) return list->second;
    return {};
}

}  // namespace flagsweep::ptx

#include "engine/program_facts.hpp"

#include <algorithm>
#include <set>

#include "ptx/inspect.hpp"
#include "ptx/parser.hpp"

namespace flagsweep {
namespace {

bool is_float_operation(const ptx::Instruction& instruction) {
    static const std::set<std::string> moves{"ld", "ldu", "st", "mov", "selp"};
    const auto names_float = [](const std::string& modifier) {
        return modifier == "f32" || modifier == "f64" || modifier.starts_with("f16") ||
               modifier.starts_with("bf16");
    };
    return !moves.contains(instruction.opcode) && std::ranges::any_of(instruction.modifiers, names_float);
}

void add_facts(const ptx::Function& function, ProgramFacts& facts) {
    for (const ptx::Instruction& instruction : function.body) {
        if (instruction.opcode == "atom" || instruction.opcode == "red")
            facts.timing_dependent = instruction.name();
        if (instruction.opcode == "mov" && facts.timing_dependent.empty()) {
            const std::string text = ptx::to_string(function, instruction);
            for (const char* special : {"%clock", "%globaltimer", "%smid", "%warpid"})
                if (text.find(special) != std::string::npos) facts.timing_dependent = special;
        }
        if (is_float_operation(instruction)) ++facts.operations[instruction.name()];
    }
}

}  // namespace

ProgramFacts facts_of(const Program& program) {
    ProgramFacts facts;
    try {
        for (const Module& module : program.modules) {
            for (const ptx::Function& function : ptx::parse(module.ptx).functions) add_facts(function, facts);
        }
    } catch (const ptx::ParseError&) {
        return {.timing_dependent = "PTX that we cannot read"};  // a GPU runs the cubin all the same; only
                                                                 // the explanation is poorer
    }
    return facts;
}

}  // namespace flagsweep

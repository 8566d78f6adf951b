#include "fuzz/targets/targets.hpp"
#include "ptx/inspect.hpp"
#include "ptx/parser.hpp"

namespace flagsweep::fuzz {

void ptx_module(std::string_view input) {
    // A million registers are allowed, and would take all of the fuzzer's time.
    for (std::size_t at = input.find('<'); at != std::string_view::npos; at = input.find('<', at + 1))
        if (input.substr(at, 6).find('>') == std::string_view::npos) return;
    ptx::Module module;
    if (!accepted<ptx::ParseError>([&] { module = ptx::parse(input); })) return;
    for (const ptx::Function& function : module.functions) {
        for (const ptx::Instruction& instruction : function.body) {
            ptx::to_string(function, instruction);
            ptx::describe_location(module, instruction.location);
            ptx::branch_labels(function, instruction);
            for (const auto& used : {ptx::registers_read(instruction), ptx::registers_written(instruction)})
                for (const ptx::RegisterId id : used)
                    require(id < function.registers.size(), "every register is declared");
        }
    }
    for (const ptx::Variable& variable : module.variables) {
        require(variable.initial.size() <= variable.bytes, "an initialiser fits its variable");
        for (const ptx::Relocation& relocation : variable.relocations)
            require(relocation.offset + relocation.bytes <= variable.bytes, "an address fits its variable");
    }
}

}  // namespace flagsweep::fuzz

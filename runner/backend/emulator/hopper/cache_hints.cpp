#include "backend/emulator/hopper/passes.hpp"

namespace flagsweep::hopper {

void drop_cache_hints(ptx::Function& function) {
    for (ptx::Instruction& instruction : function.body)
        if (!instruction.operands.empty() && std::erase(instruction.modifiers, "L2::cache_hint") > 0)
            instruction.operands.pop_back();
}

}  // namespace flagsweep::hopper

#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace flagsweep::hopper {

/// Collects edits to a function's body and makes them together, so that indices stay valid meanwhile.
/// New instructions take the source location of the one at `index`.
class Rewriter {
public:
    explicit Rewriter(ptx::Function& function) : function_(function) {}

    /// Computes `name` ("mul.rn.f32") of `sources` into a new register, just before instruction `index`.
    ptx::Operand compute_before(std::size_t index, std::string_view name, ptx::Type result,
                                std::vector<ptx::Operand> sources);

    /// Keeps the instruction's destination and guard.
    void replace(std::size_t index, std::string_view name, std::vector<ptx::Operand> sources);

    void erase(std::size_t index);

    void commit();

private:
    struct Edit {
        std::vector<ptx::Instruction> before;
        std::vector<ptx::Instruction> replacement;
        bool keeps_original = true;
    };

    ptx::Instruction make(std::size_t index, std::string_view name, const ptx::Operand& destination,
                          std::vector<ptx::Operand> sources) const;

    ptx::Function& function_;
    std::map<std::size_t, Edit> edits_;
};

ptx::Operand f32_literal(float value);
ptx::Operand f64_literal(double value);

/// ".ftz" or "", to build the name of an instruction that flushes as this one does.
std::string ftz_suffix(const ptx::Instruction& instruction);

/// Whether it rounds otherwise than to nearest.
bool rounds_directed(const ptx::Instruction& instruction);

}  // namespace flagsweep::hopper

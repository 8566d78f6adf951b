#pragma once

#include <vector>

#include "backend/emulator/hopper/ptxas.hpp"
#include "ptx/module.hpp"

/// The steps of apply_ptxas, in their order. docs/emulator.md states the rules that they follow.
namespace flagsweep::hopper {

/// A cache policy, which is an access's last operand, changes no result.
void drop_cache_hints(ptx::Function& function);

/// An `mma` of fp8 starts from zero, and an ordinary add then brings in the accumulator.
void split_fp8_products(ptx::Function& function);

/// --fmad=false makes every add and multiply that the PTX has one with `.rn`.
void forbid_fusion(ptx::Function& function);

/// An approximate instruction on a constant is computed while compiling, and so is correctly rounded.
void fold_constants(ptx::Function& function);

/// The reciprocal of a reciprocal is its argument, and that of a 2^x with no other use is 2^-x, if both
/// instructions flush.
void cancel_reciprocals(ptx::Function& function);

/// Approximate division is a reciprocal and a multiply. It is written out where the divisor is a constant
/// and wherever that multiply could join another instruction.
void expand_divisions(ptx::Function& function);

/// Unrolls the loops where that can change what fuses: short ones with a constant count, and those in which a
/// product is added in the next iteration. Returns those for which ptxas's choice is not known.
std::vector<Uncertainty> unroll_loops(ptx::Function& function);

/// Turns a multiply and an add, both without a rounding modifier, into an fma.
void fuse_multiplies(ptx::Function& function);

/// The f32 multiplier scales by 2, 4, 8 or their reciprocals before it rounds, which differs from a second
/// multiply only where the first would overflow or underflow.
void merge_scalings(ptx::Function& function);

}  // namespace flagsweep::hopper

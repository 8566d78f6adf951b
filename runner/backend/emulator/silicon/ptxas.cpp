#include "backend/emulator/silicon/ptxas.hpp"

#include "backend/emulator/silicon/passes.hpp"

namespace flagsweep::silicon {

std::vector<Uncertainty> apply_ptxas(ptx::Function& function, PtxasMode mode) {
    if (!mode.optimises) return {};
    if (!mode.fuses) forbid_fusion(function);
    fold_constants(function);
    cancel_reciprocals(function);
    expand_divisions(function);
    std::vector<Uncertainty> uncertainties = unroll_loops(function);
    fuse_multiplies(function);
    merge_scalings(function);
    return uncertainties;
}

}  // namespace flagsweep::silicon

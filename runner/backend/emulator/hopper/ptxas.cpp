#include "backend/emulator/hopper/ptxas.hpp"

#include "backend/emulator/hopper/passes.hpp"

namespace flagsweep::hopper {

std::vector<Uncertainty> apply_ptxas(ptx::Function& function, PtxasMode mode) {
    drop_cache_hints(function);
    split_fp8_products(function);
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

}  // namespace flagsweep::hopper

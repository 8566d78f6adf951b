#pragma once

#include "toolchain/signature.hpp"

namespace flagsweep {

/// For a request that promotes: how the types of each entry's parameters, and then of each symbol, lie in
/// memory as written, followed by the same once promoted. Costs two compilations, and throws as they do.
std::vector<std::string> read_layouts(const CompileRequest& request, const BuildHooks& hooks);

/// Throws VariantFailure (`unsupported`) unless the promoted kernels of a module find in `promoted` the very
/// values that the real ones find in `workload`. `layouts` are those of `request`.
void check_widening(const CompileRequest& request, const std::vector<std::string>& layouts,
                    std::size_t module, const Workload& workload, const Workload& promoted);

}  // namespace flagsweep

#pragma once

#include "cases/toml/config/table_reader.hpp"

namespace flagsweep {

/// A table's `flags` or `variants`, if it has one of them.
std::optional<VariantChoice> read_variant_choice(const Table& table);

/// A table's `compiler`, or else `inherited`.
Compiler read_compiler(const Table& table, Compiler inherited);

KernelConfig read_kernel(const Table& table, Compiler inherited);
std::vector<Argument> read_arguments(const Field& list);
ReferenceConfig read_reference(const Table& table);
ToleranceConfig read_tolerance(const Table& table);

}  // namespace flagsweep

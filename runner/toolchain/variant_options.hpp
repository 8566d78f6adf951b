#pragma once

#include "model/variant.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep {

/// The variant's other options under these math flags. It keeps its label.
Variant with_flags(const Variant& variant, const MathFlags& flags);

inline Variant precise_variant(const Variant& variant) { return with_flags(variant, {}); }

/// An nvcc command that compiles the same code; for given PTX, a ptxas command.
std::string compile_command(const SourceSnapshot& source, const Variant& variant, const NamedTexts& defines,
                            int architecture);

}  // namespace flagsweep

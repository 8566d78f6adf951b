#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "model/compiler_kind.hpp"
#include "model/variant.hpp"

namespace flagsweep {

struct TranslatedOptions {
    /// One string an option, in NVRTC's long spelling: `--fmad=false`, `--define-macro=X=1`.
    std::vector<std::string> options;
    /// What was dropped, and why.
    std::vector<std::string> notes;
    /// The files that the line compiles as CUDA, as they are written.
    std::vector<std::string> cuda_files;
};

/// Reads options as typed for nvcc. Relative paths are taken from the folder of `position`'s file.
/// Throws InputError at `position` for an option or a value that the compiler does not know.
TranslatedOptions translate_options(std::string_view nvcc_line, const SourcePosition& position,
                                    Compiler compiler = Compiler::nvrtc);

/// The short form of a translated option, quoted for a shell where need be: `-fmad=false`, `-DX=1`.
std::string nvcc_spelling(std::string_view canonical);

/// The values of every `--name=VALUE` among translated options, in order.
std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name);

struct SplitOptions {
    MathFlags flags;  // in effect: an explicit flag beats --use_fast_math in either order
    std::vector<std::string> others;
};

SplitOptions split_math_flags(const std::vector<std::string>& options);

}  // namespace flagsweep

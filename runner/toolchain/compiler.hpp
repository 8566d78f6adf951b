#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "model/compiler_kind.hpp"
#include "model/program.hpp"
#include "model/workload.hpp"

namespace flagsweep {

/// A source file and the user's headers, read once, so that an edit during a sweep cannot reach only
/// some of its variants. It is opaque bytes outside compile/, to be passed between processes.
struct SourceSnapshot {
    std::string bytes;
    /// Of every file's content, wherever the files are.
    Digest digest;
    Compiler compiler = Compiler::nvrtc;
    /// With Compiler::ptx, the options that each file was made with, and its path.
    std::vector<std::pair<std::vector<std::string>, std::string>> given_ptx;
};

using Defines = std::vector<std::pair<std::string, std::string>>;

/// Throws InputError if the file cannot be read. `options` are searched for further include folders.
SourceSnapshot snapshot_source(const std::filesystem::path& file, const SourcePosition& named_at,
                               const std::vector<std::filesystem::path>& include_dirs,
                               const std::vector<std::string>& options);

/// A snapshot of text that is in no file.
SourceSnapshot snapshot_text(const std::string& name, const std::string& text);

struct CompileRequest {
    SourceSnapshot source;
    Defines defines;
    std::vector<std::string> options;  // as translate_options spells them
    std::vector<std::string> entries;  // `dsp::scale<float, 4>`, or a mangled name
    std::vector<std::string> symbols;  // `__constant__` and `__device__` variables
    int architecture = 90;
    bool line_info = false;
    /// Build the kernel with every f32 operation, parameter and variable in f64.
    bool promote = false;
    /// Stop before `ptxas`: the module lacks all that is read from a cubin.
    bool ptx_only = false;
    /// Lines whose math calls become intrinsics, as all do under -use_fast_math.
    std::vector<SourcePosition> fast_calls;
    /// For tracing: each call of the math library ends in an instruction that names it. Needs `ptx_only`.
    bool marks_calls = false;
};

/// Compiles without the pool. Throws VariantFailure: `compile_error` with the first error at the user's
/// file and line, or `unsupported` for an option that cannot take effect and what cannot be promoted
/// faithfully.
Module compile(const CompileRequest& request);

/// Compares each launch's parameters with the kernel's real ones, at the cost of one compilation.
/// Throws VariantFailure: `launch_error` naming the first mismatch, or what `compile` would.
void check_arguments(const CompileRequest& request, const std::vector<Launch>& launches);

struct NvrtcInfo {
    std::string version;  // "13.0"
    std::filesystem::path library;
    std::filesystem::path include_dir;  // the toolkit's headers; empty if none were found
    std::vector<int> architectures;
};

NvrtcInfo nvrtc_info();

}  // namespace flagsweep

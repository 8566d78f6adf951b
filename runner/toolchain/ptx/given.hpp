#pragma once

#include "ptx/parser.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/signature.hpp"

namespace flagsweep {

/// Throws InputError at `named_at` if the file cannot be read. `options` are those that it was made with.
void add_given_ptx(SourceSnapshot& snapshot, const std::filesystem::path& file,
                   const SourcePosition& named_at, const std::vector<std::string>& options);

/// A file of the user's that the PTX's line information names.
void add_origin(SourceSnapshot& snapshot, const std::filesystem::path& file, const SourcePosition& named_at);

/// The options of PTX that was made for a study. In the first, calls of the math library have the marks of
/// `mark_calls`. In the second, each has a switch to its intrinsic.
inline constexpr const char* marked_calls_option = "--define-macro=FLAGSWEEP_MARKS";
inline constexpr const char* switched_calls_option = "--define-macro=FLAGSWEEP_SWITCHES";

/// Adds the option to the request if PTX was given for that.
bool prefer_study_ptx(CompileRequest& request, const char* option);

/// The path of the PTX that serves a variant with these options; empty if none does.
std::string given_ptx_for(const SourceSnapshot& snapshot, const std::vector<std::string>& options);

/// As far as PTX and the mangled name tell.
std::vector<CppType> parameter_types(const ptx::Function& kernel);

/// Assembles `ptx`, and finds nothing in it by name. `original` gives the device and the options of `ptxas`.
CompileRequest assembly_request(const std::string& ptx, const CompileRequest& original);

}  // namespace flagsweep

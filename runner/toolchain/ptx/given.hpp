#pragma once

#include "ptx/parser.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/signature.hpp"

namespace flagsweep {

/// Throws InputError at `named_at` if the file cannot be read. `options` are those that it was made with.
void add_given_ptx(SourceSnapshot& snapshot, const std::filesystem::path& file,
                   const SourcePosition& named_at, const std::vector<std::string>& options);

/// The path of the PTX that serves a variant with these options; empty if none does.
std::string given_ptx_for(const SourceSnapshot& snapshot, const std::vector<std::string>& options);

/// As far as PTX and the mangled name tell.
std::vector<CppType> parameter_types(const ptx::Function& kernel);

/// Assembles `ptx`, and finds nothing in it by name. `original` gives the device and the options of `ptxas`.
CompileRequest assembly_request(const std::string& ptx, const CompileRequest& original);

}  // namespace flagsweep

#pragma once

#include "toolchain/nvcc/preprocessed.hpp"
#include "toolchain/nvrtc/build.hpp"
#include "toolchain/tools.hpp"

namespace flagsweep {

/// nvcc's three steps for one request: preprocessing, compiling to PTX, and assembling. They are taken one by
/// one, so that kernels can be named after the first. Calls throw VariantFailure.
class NvccInvocation {
public:
    /// Preprocesses the user's file, followed by `declarations`.
    NvccInvocation(const CompileRequest& request, const BuildHooks& hooks, const std::string& declarations);

    const Preprocessed& source() const { return *source_; }

    /// The request's entries and then its symbols, with their macros expanded.
    const std::vector<std::string>& names() const { return names_; }

    /// `ending` needs no preprocessing. If it has an error, `ending_failure` is thrown, unless that is empty.
    std::string compile_to_ptx(const std::string& ending, const std::string& ending_failure) const;

    std::string assemble(const std::string& ptx) const;

private:
    ToolFolder::Outcome run(const std::string& architecture, std::vector<std::string> arguments) const;
    std::string preprocessor_options() const;
    std::string wrapper(const std::string& declarations) const;
    void report_dependencies(const std::string& log, std::filesystem::file_time_type began,
                             const BuildHooks& hooks) const;
    std::string users_spelling(const std::string& path) const;
    [[noreturn]] void fail(const std::string& log, const std::string& ending_failure = "") const;

    const CompileRequest& request_;
    SourceFiles snapshot_;
    ToolFolder folder_;
    std::optional<Preprocessed> source_;
    std::vector<std::string> names_;
};

}  // namespace flagsweep

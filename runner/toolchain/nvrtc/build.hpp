#pragma once

#include <functional>
#include <string>
#include <vector>

#include "toolchain/cache/watched.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/source/unit.hpp"

namespace flagsweep {

/// Questions about types, which the compiler answers in the lowered names of templates.
struct TypeProbes {
    std::string declarations;
    /// A name expression for each entry, with `@` in place of the kernel.
    std::string for_each_entry;
    std::vector<std::string> further;
    /// In a request that promotes: each class lists its members, and `for_each_entry` serves symbols too.
    enum class Members : std::uint8_t { unlisted, as_written, promoted } members = Members::unlisted;
};

/// Lets a worker take shortcuts, and see all that a build reads.
struct BuildHooks {
    std::function<CompilerOutput(const NvrtcJob&)> run_nvrtc = flagsweep::run_nvrtc;
    std::function<void(const Unit&)> preprocessed = [](const Unit& /*unit*/) {};
    /// `is_complete` is false if the result may change though the files do not.
    std::function<void(const WatchedFiles&, bool is_complete)> read_outside = [](const WatchedFiles&, bool) {
    };
};

/// As `compile`.
Module compile(const CompileRequest& request, const BuildHooks& hooks);

/// Prepares the source and compiles it. The lowered names are those of the entries, the symbols, the
/// probes of the entries, and the further probes, in that order. Throws VariantFailure.
CompilerOutput build_source(const CompileRequest& request, const BuildHooks& hooks,
                            const TypeProbes& probes = {});

/// The preprocessed source, with every branch as NVRTC takes it. Throws VariantFailure.
Unit settled_unit(const CompileRequest& request);

}  // namespace flagsweep

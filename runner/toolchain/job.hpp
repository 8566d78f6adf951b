#pragma once

#include <cstdint>
#include <vector>

#include "model/variant.hpp"
#include "model/wire_model.hpp"
#include "toolchain/shortcuts/reach.hpp"
#include "toolchain/signature.hpp"
#include "toolchain/source/files.hpp"

namespace flagsweep {

enum class CompileTask : std::uint8_t { module, signatures };

/// How far a worker may depart from the plain path. The code is the same with each.
enum class Shortcuts : std::uint8_t { none, usual, precompile_headers };

/// What the pool asks of a worker.
struct CompileJob {
    CompileTask task = CompileTask::module;
    CompileRequest request;
    Shortcuts shortcuts = Shortcuts::usual;
};

/// What a compilation read that its request does not hold.
struct Dependencies {
    std::vector<HeaderLookup> lookups;
    std::vector<HeaderName> outside_headers;
    Digest outside_digest;
    /// False if the same request may give another result though all of these are unchanged.
    bool complete = true;
    WatchedFiles watched;
};

/// The worker's answer, and what the cache keeps.
struct CompileResult {
    Module module;
    Signatures signatures;
    Dependencies dependencies;
    FlagReach reach;
};

// clang-format off
template <> inline constexpr int wire::member_count<CompileRequest> = 11;
template <> inline constexpr int wire::member_count<CppType> = 7;
template <> inline constexpr int wire::member_count<CompileResult> = 4;
template <> inline constexpr int wire::member_count<Dependencies> = 5;
template <> inline constexpr int wire::member_count<HeaderLookup> = 4;
template <> inline constexpr int wire::member_count<HeaderName> = 2;
template <> inline constexpr int wire::member_count<CompileJob> = 3;
template <> inline constexpr int wire::member_count<Signatures> = 3;
template <> inline constexpr int wire::member_count<SourceSnapshot> = 4;
template <> inline constexpr int wire::member_count<WatchedFiles> = 4;
// clang-format on

/// Does the order's work in this process. Throws as `compile` does.
CompileResult run_job(const CompileJob& order);

/// One of the order's compilations, with the shortcuts that the order allows. For one thread only.
CompilerOutput run_nvrtc_for(const CompileJob& order, const NvrtcJob& job);

}  // namespace flagsweep

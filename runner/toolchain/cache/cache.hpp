#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "toolchain/cache/store.hpp"
#include "toolchain/job.hpp"

namespace flagsweep {

/// Compilations that outlive the process. Failures are not kept. Threads may share it.
class CompileCache {
public:
    /// Throws InputError for a bad setting.
    CompileCache();

    bool is_empty() const { return store_.is_empty(); }

    /// Of the task and all that can change its result, but for the headers outside the snapshot.
    static Digest key_of(const CompileJob& order);

    /// Nothing unless those headers are unchanged too.
    std::optional<CompileResult> find(Digest key, const CompileRequest& request);

    void keep(Digest key, const CompileResult& delivery);

private:
    bool are_unchanged(const Dependencies& dependencies, const CompileRequest& request);

    Store store_;
    std::mutex mutex_;
    /// The variants of a kernel have the same headers, which are looked at once.
    std::map<Digest, bool> verdicts_;
};

}  // namespace flagsweep

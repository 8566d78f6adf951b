#pragma once

#include <mutex>
#include <optional>

#include "base/worker.hpp"
#include "toolchain/job.hpp"

namespace flagsweep {

/// One worker process of the pool, started when it is needed and again when it has died. It belongs to one
/// thread, but any may call `close` and `starts`.
class CompilerProcess {
public:
    /// Throws MachineError.
    void start();

    /// Throws as `compile` does, and VariantFailure if the compiler dies or takes too long.
    CompileResult run_job(CompileJob order, double timeout_s);

    /// Makes the order in progress, and all later ones, fail at once.
    void close();

    std::size_t starts() const;

private:
    void stop();
    CompileResult ask(const CompileJob& order, double timeout_s);

    mutable std::mutex mutex_;
    std::optional<Worker> worker_;
    std::size_t starts_ = 0;
    bool closed_ = false;
};

}  // namespace flagsweep

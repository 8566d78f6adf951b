#include <fmt/core.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

#include "base/text.hpp"
#include "base/worker.hpp"
#include "toolchain/job.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep {
namespace {

/// A source that explodes then costs its own rows, and not the machine. Returns the limit in force.
double limit_compiler_memory() {
    rlimit limit{};
    getrlimit(RLIMIT_DATA, &limit);
#ifndef __SANITIZE_ADDRESS__  // whose shadow memory counts as terabytes
    constexpr rlim_t most_bytes = rlim_t{8} << 30;
    limit.rlim_cur = std::min(limit.rlim_cur, most_bytes);
    setrlimit(RLIMIT_DATA, &limit);
#endif
    rlimit addresses{};
    getrlimit(RLIMIT_AS, &addresses);
    return static_cast<double>(std::min(limit.rlim_cur, addresses.rlim_cur));
}

/// By default `ptxas` hands its memory back after each kernel, and faulting it in again takes a tenth of
/// the time.
void keep_freed_memory() {
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}

/// The SIGKILL that a worker gets when its supervisor dies would leave nvcc running.
void take_children_along() {
    std::signal(SIGUSR2, [](int /*signal*/) { kill(0, SIGKILL); });
    prctl(PR_SET_PDEATHSIG, SIGUSR2);
}

}  // namespace

void serve_compilations() {
    // Compilers fill every core; whatever feeds the device must not queue behind them.
    [[maybe_unused]] const int priority = nice(10);
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    const double memory_bytes = limit_compiler_memory();
    keep_freed_memory();
    settle_nvrtc();
    serve_requests([&](wire::Reader& message, Descriptor /*attachment*/) {
        take_children_along();
        try {
            return wire::pack(run_job(message.get<CompileJob>()));
        } catch (const InputError& error) {  // a header that cannot be read
            throw VariantFailure(Status::compile_error, error.cause());
        } catch (const std::bad_alloc&) {
            throw VariantFailure(
                Status::compile_error,
                fmt::format("the compiler ran out of memory; its limit is {}", format_bytes(memory_bytes)),
                Fault::machine);
        }
    });
}

}  // namespace flagsweep

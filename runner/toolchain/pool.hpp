#pragma once

#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "model/variant.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep {

/// The hidden command that runs serve_compilations.
inline constexpr const char* compile_worker_command = "__compile";

void serve_compilations();

enum class CacheUse : std::uint8_t {
    read_and_write,
    refresh,  // compile again, and replace the entries
};

enum class Urgency : std::uint8_t { in_order, next };

struct Signatures;
using SignatureCheck = std::function<void(const CompileRequest&, const Signatures&)>;

/// Each job that has ended, argument checks included, counts once.
struct CompileStatistics {
    std::size_t compiled = 0;  // or failed to compile
    std::size_t from_cache = 0;
    std::size_t merged = 0;  // took the machine code of another job
    std::size_t processes_started = 0;
    double busy_s = 0;  // summed over the processes
};

/// The toolchains in worker processes, behind the compile cache: threads stop scaling, and a compiler may
/// crash or hang. Any thread may call it.
class CompilePool {
public:
    /// Throws InputError for a bad setting of the cache.
    CompilePool(unsigned processes, double timeout_s, CacheUse cache = CacheUse::read_and_write);
    ~CompilePool();

    /// Starts the processes ahead of the first job, unless the cache may make them needless. Returns at once.
    void warm_up();

    /// Jobs start in order, but for urgent ones and those that wait for an earlier one's result. The futures
    /// throw what `compile` and `check_arguments` do.
    std::shared_future<Module> compile(const CompileRequest& request, bool keep_ptx,
                                       Urgency urgency = Urgency::in_order);
    std::shared_future<Module> check_arguments(const CompileRequest& request,
                                               const std::vector<Launch>& launches,
                                               const SignatureCheck& first = {},
                                               Urgency urgency = Urgency::in_order);

    /// Runs `action` while no compilation and no other such action does, so that it has the processor to
    /// itself.
    void while_idle(const std::function<void()>& action);

    CompileStatistics statistics() const;

    /// The user's headers that jobs have read from outside their snapshots, each with its digest at the
    /// first.
    NamedTexts late_headers() const;

private:
    class Scheduler;
    std::unique_ptr<Scheduler> scheduler_;
};

/// As `compile`, in this process, but through the cache.
Module compile_cached(const CompileRequest& request);

/// Equal for equal requests.
Digest digest_of(const CompileRequest& request);

}  // namespace flagsweep

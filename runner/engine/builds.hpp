#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "base/channel.hpp"
#include "engine/case.hpp"
#include "model/backend.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep {

/// Enough to keep every compiler busy, and few enough that memory does not grow with the sweep.
inline constexpr std::size_t most_builds_ahead = 512;

/// One variant of one case; with `promote`, its f64 twin.
struct Build {
    const Case* planned = nullptr;
    const Variant* variant = nullptr;
    bool promote = false;
    bool for_emulator = false;  // whatever the session's device
    /// For the emulator, with the calls of the math library marked. It can only be traced, and the case's
    /// arguments are not checked against it.
    bool marks_calls = false;
};

/// Compiles ahead of the sweep, and once for all cases that need the same code. Any thread may call it.
class Builds {
public:
    Builds(CompilePool& pool, const DeviceInfo& device) : pool_(pool), device_(device) {}

    /// Starts compiling what will be taken soon.
    void expect(const Build& build, Urgency urgency = Urgency::in_order);

    /// Whether `take` has stopped having to wait by then.
    bool is_ready(const Build& build, Clock::time_point by);

    /// Waits for the program, and checks the case's arguments against it. One that was not expected is
    /// compiled next. Throws VariantFailure.
    Program take(const Build& build);

    Build for_tracing(const Case& planned, const Variant& variant);

    /// For callers that derive compilations of their own from a case's.
    CompileRequest request_for(const Build& build, std::size_t module) const;
    std::shared_future<Module> compile(const CompileRequest& request, Urgency urgency = Urgency::in_order);

private:
    std::vector<std::shared_future<Module>> start(const Build& build, Urgency urgency);
    std::shared_future<Module> argument_check(const Build& build, std::size_t module, Urgency urgency);
    std::shared_future<Module> once(Digest key, const std::function<std::shared_future<Module>()>& start);

    CompilePool& pool_;
    DeviceInfo device_;
    std::mutex mutex_;
    std::map<Digest, std::shared_future<Module>> jobs_;
    std::deque<Digest> oldest_first_;
    std::map<Digest, bool> calls_math_;  // by source
};

/// Equal where the programs are.
std::string code_id(const Program& program);

}  // namespace flagsweep

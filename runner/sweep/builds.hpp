#pragma once

#include <deque>
#include <map>

#include "compile/pool.hpp"
#include "model/backend.hpp"
#include "plan/case.hpp"

namespace flagsweep {

/// One variant of one case; with `promote`, its f64 twin.
struct Build {
    const Case* planned = nullptr;
    const Variant* variant = nullptr;
    bool promote = false;
};

/// Compiles ahead of the sweep, and once for all cases that need the same code.
class Builds {
public:
    Builds(CompilePool& pool, const DeviceInfo& device) : pool_(pool), device_(device) {}

    /// Announces builds in the order in which they will be taken.
    void expect(const Build& build);

    /// Waits for the program, and checks the case's arguments against it. Throws VariantFailure.
    Program take(const Build& build);

private:
    CompileRequest request_for(const Build& build, std::size_t module) const;
    std::shared_future<Module> compilation(const Build& build, std::size_t module);
    std::shared_future<Module> argument_check(const Build& build, std::size_t module);
    std::shared_future<Module> once(Digest key, const std::function<std::shared_future<Module>()>& start);
    void start_ahead();

    CompilePool& pool_;
    DeviceInfo device_;
    std::deque<Build> expected_;
    std::size_t started_ahead_ = 0;
    std::map<Digest, std::shared_future<Module>> jobs_;
    std::deque<Digest> oldest_first_;
};

/// Equal where the programs are.
std::string code_id(const Program& program);

}  // namespace flagsweep

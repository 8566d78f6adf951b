#pragma once

#include "model/variant.hpp"
#include "model/wire_model.hpp"
#include "support/environment.hpp"
#include "toolchain/building.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep::test {

/// The test program is its own compiler process.
inline const bool serves_compilations =
    (worker_commands()[compile_worker_command] = serve_compilations, true);

/// Each test starts with an empty cache and an empty temporary folder.
class Pooling : public testing::Test {
protected:
    ScratchFolder files;
    ScratchFolder caches;
    ScratchFolder temporary;
    ScopedVariable cache_home{"XDG_CACHE_HOME", caches.path()};
    ScopedVariable temporary_home{"TMPDIR", temporary.path()};
};

/// In the order of a sweep: the first flag varies fastest.
inline std::vector<CompileRequest> under_all_flags(const CompileRequest& request) {
    std::vector<CompileRequest> requests(32, request);
    for (std::size_t i = 0; i < requests.size(); ++i) {
        MathFlags flags;
        for (std::size_t bit = 0; bit < math_flags.size(); ++bit)
            flags.*math_flags[bit].member ^= (i >> bit & 1) != 0;
        for (const auto& option : shortest_options(flags)) requests[i].options.push_back("--" + option);
    }
    return requests;
}

/// Every byte of it.
inline Digest whole(const Module& module) { return digest_of(wire::pack(module)); }

}  // namespace flagsweep::test

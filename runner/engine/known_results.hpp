#pragma once

#include <future>
#include <map>
#include <vector>

#include "engine/judge.hpp"

namespace flagsweep {

/// The judgements of a case's results, so that none is copied or judged twice. They may serve the next case
/// too, since a block size, for one, often changes no bit.
struct KnownResults {
    struct OfOutput {
        Digest baseline_fingerprint;
        std::shared_ptr<const Array> baseline;
        std::map<Digest, std::shared_future<Judgement>> by_fingerprint;
    };

    const Case* planned = nullptr;
    std::vector<OfOutput> outputs;

    /// Whether equal bytes get an equal judgement there, given that the baselines' bytes are equal too.
    bool hold_for(const Case& other) const;
};

}  // namespace flagsweep
